import { type ComponentChildren, createContext } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { shortNames } from "./shortNames";

const Context = createContext(new Map<string, string>());

/** Says which hosts the names below it must be told from. */
export function HostNames({ hosts, children }: { hosts: string[]; children: ComponentChildren }) {
  // Each listing brings a new array of the same names.
  const names = useMemo(() => shortNames(hosts), [hosts.join("\n")]);
  return <Context.Provider value={names}>{children}</Context.Provider>;
}

/** Gives a host's name for a label, without what the others share. Put the whole one in its title. */
export function useShortHost(): (name: string) => string {
  const names = useContext(Context);
  return (name) => names.get(name) ?? name;
}

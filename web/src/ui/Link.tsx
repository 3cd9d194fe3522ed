// The overview's parts also make the page that `report --html` writes, which has no server.
import { type ComponentChildren, createContext, type JSX } from "preact";
import { useContext } from "preact/hooks";

export const Served = createContext(true);

/** Whether there is a server to ask, and other views to go to. */
export function useServed(): boolean {
  return useContext(Served);
}

/** Leads to another view. With no server it is only its text. */
export function Link({ href, tabIndex, ...rest }: LinkProps) {
  return useServed() ? <a href={href} tabIndex={tabIndex} {...rest} /> : <span {...rest} />;
}

interface LinkProps {
  href: string;
  class?: string;
  title?: string;
  style?: JSX.CSSProperties;
  tabIndex?: number;
  children: ComponentChildren;
}

/** For what means nothing without a server, such as a link that only says "All ops". */
export function IfServed({ children }: { children: ComponentChildren }) {
  return useServed() ? children : null;
}

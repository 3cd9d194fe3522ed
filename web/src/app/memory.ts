// What a browser tab keeps of its views that does not belong in a link. It outlasts a reload.
import { useState } from "preact/hooks";
import { parseRoute, placeOf } from "./route";

const PREFIX = "fleetprof ";

/** All that was set since the page loaded, which is all there is if the browser forbids storage. */
const recent = new Map<string, unknown>();

export function recall<T>(name: string): T | null {
  if (recent.has(name)) return recent.get(name) as T | null;
  try {
    return JSON.parse(sessionStorage.getItem(PREFIX + name) ?? "null");
  } catch {
    return null;
  }
}

/** Null forgets it. */
export function remember(name: string, value: unknown): void {
  recent.set(name, value);
  try {
    if (value === null) sessionStorage.removeItem(PREFIX + name);
    else sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    // Storage is forbidden or full.
  }
}

/** Values by name that this view of this session still has when the user comes back to it. */
export function useViewMemory<T>() {
  const [place] = useState(() => placeOf(parseRoute(location.hash)));
  const [, redraw] = useState(0);
  return {
    get: (name: string) => recall<T>(`${place} ${name}`),
    set(name: string, value: T | null) {
      remember(`${place} ${name}`, value);
      redraw((count) => count + 1);
    },
  };
}

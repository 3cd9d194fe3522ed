import { useEffect, useRef, useState } from "preact/hooks";
import { parseRoute, type Route } from "./route";

// Browsers throttle pages that rewrite their URL on every frame.
const SETTLE_MS = 150;

/** The route last navigated to, and a number that differs for each navigation. */
export function useRoute(): { route: Route; visit: number } {
  const [state, setState] = useState(() => ({ route: parseRoute(location.hash), visit: 0 }));
  useEffect(() => {
    const follow = () => {
      const route = parseRoute(location.hash);
      setState(({ visit }) => ({ route, visit: visit + 1 }));
    };
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return state;
}

/** Keeps a view's state in the current history entry, without counting as a navigation. */
export function useAddress(href: string): void {
  const ownHash = useRef(location.hash);
  useEffect(() => {
    const timer = setTimeout(() => {
      // The user may have navigated since this view last drew.
      if (location.hash !== ownHash.current) return;
      history.replaceState(null, "", href);
      ownHash.current = location.hash;
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [href]);
}

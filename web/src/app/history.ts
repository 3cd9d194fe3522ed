import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { hrefOf, parseRoute, type Route } from "./route";
import { branchVisit } from "./visits";

// Browsers throttle pages that rewrite their URL on every frame.
const SETTLE_MS = 150;

/** The route last navigated to, and a number that differs for each navigation. */
export function useRoute(): { route: Route; visit: number } {
  const [state, setState] = useState(() => ({ route: parseRoute(location.hash), visit: 0 }));
  // A plain effect runs after the first paint, and would miss a navigation before it.
  useLayoutEffect(() => {
    const follow = () => {
      const route = parseRoute(location.hash);
      setState(({ visit }) => ({ route, visit: visit + 1 }));
    };
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return state;
}

/**
 * Keeps a view's state in the URL, without counting as a navigation. `href` replaces the current
 * history entry, unless `step` has changed too: then it gets a new entry, which Back undoes.
 */
export function useAddress(href: string, step: string | number = 0): void {
  const last = useRef({ hash: location.hash, href, step });
  const latest = useRef(href);
  latest.current = href;

  function write(method: "pushState" | "replaceState", url: string) {
    // The user may have navigated since this view last drew.
    if (location.hash !== last.current.hash) return;
    history[method](method === "pushState" ? branchVisit() : history.state, "", url);
    last.current.hash = location.hash;
  }

  // A link may be followed before the URL has settled, and Back must return to what was shown.
  useEffect(() => {
    const settle = ({ target }: MouseEvent) => {
      if (target instanceof Element && target.closest("a")) write("replaceState", latest.current);
    };
    addEventListener("click", settle, true);
    return () => removeEventListener("click", settle, true);
  }, []);

  useEffect(() => {
    const own = last.current;
    if (step !== own.step && href !== own.href) {
      write("replaceState", own.href);
      write("pushState", href);
    }
    Object.assign(own, { href, step });
    const timer = setTimeout(() => write("replaceState", href), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [href, step]);
}

/** Null or "" removes a parameter. "push" is for a change that Back should undo. */
export type UpdateParams = (
  changes: Record<string, string | null>,
  mode?: "push" | "replace",
) => void;

function changed(old: URLSearchParams, changes: Parameters<UpdateParams>[0]): URLSearchParams {
  const params = new URLSearchParams(old);
  for (const [name, value] of Object.entries(changes)) {
    if (value) params.set(name, value);
    else params.delete(name);
  }
  return params;
}

/** As `useParams`, for a page whose address is not its own to change. */
export function useLocalParams(): [URLSearchParams, UpdateParams] {
  const [params, setParams] = useState(() => new URLSearchParams());
  return [params, (changes) => setParams((old) => changed(old, changes))];
}

/**
 * The URL's parameters as a view's state. Call it once in a page, and hand the results down.
 * After Back, or a click on a link, the page starts afresh from the new URL.
 */
export function useParams(): [URLSearchParams, UpdateParams] {
  const [state, setState] = useState(() => ({ ...parseRoute(location.hash), step: 0 }));
  useAddress(hrefOf(state.view, state.params), state.step);
  const update = useCallback<UpdateParams>((changes, mode = "replace") => {
    setState((old) => ({
      ...old,
      params: changed(old.params, changes),
      step: old.step + (mode === "push" ? 1 : 0),
    }));
  }, []);
  return [state.params, update];
}

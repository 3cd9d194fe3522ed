// The view lives in the URL's hash, which needs no help from the server or a proxy.

export const SESSION_VIEWS = [
  { id: "overview", title: "Overview" },
  { id: "timeline", title: "Timeline" },
  { id: "tables", title: "Tables" },
  { id: "compare", title: "Compare" },
  { id: "sql", title: "SQL" },
] as const;

export type SessionView = (typeof SESSION_VIEWS)[number]["id"];

export type Route =
  | { view: "sessions"; params: URLSearchParams }
  | { view: "capture"; params: URLSearchParams }
  | { view: "watch"; params: URLSearchParams }
  | { view: SessionView; session: string; params: URLSearchParams };

/** Anything that names no view of a session leads to the list. */
export function parseRoute(hash: string): Route {
  const [, path, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  const params = new URLSearchParams(query);
  if (path === "capture" || path === "watch") return { view: path, params };
  const session = params.get("session");
  const view = SESSION_VIEWS.find(({ id }) => id === path)?.id;
  return view && session !== null ? { view, session, params } : { view: "sessions", params };
}

/** Equal for all addresses of one view of one session. */
export function placeOf(route: Route): string {
  return JSON.stringify([route.view, "session" in route ? route.session : null]);
}

export function titleOf(route: Route): string {
  if (route.view === "watch") return "Watch · fleetprof";
  if (!("session" in route)) return route.view === "capture" ? "Capture · fleetprof" : "fleetprof";
  const view = SESSION_VIEWS.find(({ id }) => id === route.view);
  return `${view?.title} · ${route.session} · fleetprof`;
}

export function hrefOf(view: Route["view"], params: URLSearchParams | string[][] = []): string {
  // These are legal in a fragment, and make shared links readable.
  const query = new URLSearchParams(params).toString().replace(/%2F|%3A|%2C/g, decodeURIComponent);
  return `#/${view === "sessions" ? "" : view}${query && `?${query}`}`;
}

export function sessionHref(view: SessionView, session: string, params: string[][] = []): string {
  return hrefOf(view, [["session", session], ...params]);
}

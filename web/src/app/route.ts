// The view lives in the URL's hash, which needs no help from the server or a proxy.

export const SESSION_VIEWS = [
  { id: "overview", title: "Overview" },
  { id: "timeline", title: "Timeline" },
] as const;

export type SessionView = (typeof SESSION_VIEWS)[number]["id"];

export type Route =
  | { view: "sessions"; params: URLSearchParams }
  | { view: SessionView; session: string; params: URLSearchParams };

/** Anything that names no view of a session leads to the list. */
export function parseRoute(hash: string): Route {
  const [, path, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  const params = new URLSearchParams(query);
  const session = params.get("session");
  const view = SESSION_VIEWS.find(({ id }) => id === path)?.id;
  return view && session !== null ? { view, session, params } : { view: "sessions", params };
}

export function sessionsHref(filter = ""): string {
  return filter ? `#/?${new URLSearchParams({ filter })}` : "#/";
}

export function sessionHref(view: SessionView, session: string, params: string[][] = []): string {
  const query = new URLSearchParams([["session", session], ...params]).toString();
  // These are legal in a fragment, and make shared links readable.
  return `#/${view}?${query.replace(/%2F|%3A/g, decodeURIComponent)}`;
}

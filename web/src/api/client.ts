import type { About, Report, Session, Status } from "./types";

export class ApiError extends Error {
  constructor(
    message: string,
    /** Null when no reply came. */
    readonly status: number | null,
  ) {
    super(message);
  }

  static from(thrown: unknown): ApiError {
    return thrown instanceof ApiError ? thrown : new ApiError(String(thrown), null);
  }

  /** The request got no further than a proxy, if that far. */
  get disconnected(): boolean {
    return this.status === null || this.status === 502 || this.status === 504;
  }

  get outdated(): boolean {
    return this.status === 409;
  }
}

/** A session's files as they were at one moment; track ids mean nothing without it. */
export interface Snapshot {
  session: string;
  version: string;
}

/** Parameters that are null or undefined are left out. */
export type Query = Record<string, string | number | null | undefined>;

/** Relative, so that the app works under any path prefix. Use it for links to downloads too. */
export function apiUrl(route: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === null || value === undefined ? [] : [`${key}=${encodeURIComponent(value)}`],
  );
  return `api/${route}${pairs.length > 0 ? "?" : ""}${pairs.join("&")}`;
}

const unanswered = new Set<{ query: Query; since: number }>();

/** The values in the queries that have waited this long: among them, the sessions being read. */
export function awaitedSessions(leastMs: number): string[] {
  return [...unanswered]
    .filter(({ since }) => performance.now() - since >= leastMs)
    .flatMap(({ query }) => Object.values(query).map(String));
}

async function send(route: string, query: Query, init: RequestInit): Promise<Response> {
  const pending = { query, since: performance.now() };
  unanswered.add(pending);
  return fetch(apiUrl(route, query), init)
    .catch(() => {
      throw new ApiError("The server does not answer.", null);
    })
    .finally(() => unanswered.delete(pending));
}

async function jsonOf<T>(response: Response): Promise<T> {
  // A proxy's error page is not JSON.
  const body = await response.json().catch(() => null);
  if (response.ok && body !== null) return body;
  const fallback = `The server's reply (HTTP ${response.status}) could not be read.`;
  throw new ApiError(body?.error?.message ?? fallback, response.status);
}

async function request<T>(route: string, query: Query, init: RequestInit): Promise<T> {
  return jsonOf(await send(route, query, init));
}

export function get<T>(route: string, query: Query, signal: AbortSignal): Promise<T> {
  return request(route, query, { signal });
}

/** Sends `body` as JSON. */
export function post<T>(route: string, query: Query, body: unknown): Promise<T> {
  const headers = { "Content-Type": "application/json" };
  return request(route, query, { method: "POST", headers, body: JSON.stringify(body) });
}

export function getAbout(signal: AbortSignal): Promise<About> {
  return get("about", {}, signal);
}

export function getSessions(signal: AbortSignal): Promise<Session[]> {
  return get("sessions", {}, signal);
}

export function getStatus(signal: AbortSignal): Promise<Status> {
  return get("status", {}, signal);
}

/** What one step of the whole job does, as the user typed it. */
export type ModelWork = Record<"model_flops" | "tokens", string | null>;

export function getReport(session: string, signal: AbortSignal, work?: ModelWork): Promise<Report> {
  return get("report", { session, ...work }, signal);
}

/** The text of the page that `report --html` writes. */
export async function getReportPage(session: string, work: ModelWork): Promise<string> {
  const response = await send("report/html", { session, ...work }, {});
  // A failure comes as JSON, and reading that throws it.
  return response.ok ? response.text() : jsonOf(response);
}

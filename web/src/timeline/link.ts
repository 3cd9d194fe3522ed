// How other views link into the timeline.

import { sessionHref } from "../app/route";

export interface TimelineTarget {
  /** Nanoseconds since the start of the session. Without it, the whole session is shown. */
  range?: { start: number; end: number } | null;
  /** Is highlighted, unfolded and scrolled to. */
  host?: string | null;
  /**
   * The whole name of an event, an op or a derived row's span. All matches are marked, and the
   * first from the start of `range`, on `host` if that has one, is selected.
   */
  name?: string | null;
  /** Draws the critical path. */
  path?: boolean;
}

export function timelineLink(session: string, { range, host, name, path }: TimelineTarget): string {
  const params: string[][] = [];
  if (range) params.push(["time", formatRange(range)]);
  if (host) params.push(["host", host]);
  if (name) params.push(["search", `"${name}"`], ["find", "1"]);
  if (path) params.push(["path", "1"]);
  return sessionHref("timeline", session, params);
}

/** The range of a table row's `start_ms` and length, with a tenth of it to spare on each side. */
export function rangeAround(startMs: number, lengthMs: number): { start: number; end: number } {
  const margin = Math.max(lengthMs / 10, 1e-4);
  return { start: (startMs - margin) * 1e6, end: (startMs + lengthMs + margin) * 1e6 };
}

export function formatRange({ start, end }: { start: number; end: number }): string {
  return [start, end].map((ns) => Number(ns.toFixed(3))).join("..");
}

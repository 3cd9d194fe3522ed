// How other views link into the timeline.

import { sessionHref } from "../app/route";
import { conditionsOf, quoted } from "../ui/table/terms";

type Condition = string | number | null | undefined;

/** Narrows a search to some events of its name. docs/timeline.md has the meanings. */
export interface EventConditions extends Partial<Record<ConditionName, Condition>> {
  as?: "op" | "collective" | null;
}

type ConditionName =
  | "host"
  | "hosts"
  | "device"
  | "track"
  | "steps"
  | "program"
  | "program_id"
  | "op"
  | "framework_op"
  | "source"
  | "inputs"
  | "group"
  | "group_key"
  | "start_ms"
  | "duration_us"
  | "longest_in_ms";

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
  /** Give all that is known of the events, or the link may select a namesake. */
  only?: EventConditions;
  /** Draws the critical path. */
  path?: boolean;
}

export function timelineLink(session: string, target: TimelineTarget): string {
  const { range, host, name, only, path } = target;
  const params: string[][] = [];
  if (range) params.push(["time", formatRange(range)]);
  if (host) params.push(["host", host]);
  if (name) {
    const conditions = conditionsOf({ ...only });
    params.push(
      ["search", conditions ? `${quoted(name)} ${conditions}` : `"${name}"`],
      ["find", "1"],
    );
  }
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

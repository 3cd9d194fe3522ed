import type { TimeRange } from "../api/types";
import { sessionHref } from "../app/route";
import { formatRange } from "./link";

/** How far the outline is unfolded before the user folds or unfolds any part of it. */
export const LEVELS = ["hosts", "threads", "lanes"] as const;
export type Level = (typeof LEVELS)[number];

/** The longest event of a lane within `range`. The track goes by its key, as ids do not last. */
export interface Selection {
  trackKey: string;
  lane: number;
  range: TimeRange;
}

/** All of the timeline's state that a link carries. Null leaves the choice to the timeline. */
export interface View {
  range: TimeRange | null;
  /** Highlighted, and scrolled to at first. */
  host: string | null;
  level: Level | null;
  /** Keys of the outline's nodes that are folded or unfolded contrary to `level`. */
  toggled: string[];
  selection: Selection | null;
}

/** Ignores what it cannot read, so that a damaged link still opens the timeline. */
export function parseView(params: URLSearchParams): View {
  const trackKey = params.get("track");
  const lane = Number(params.get("lane"));
  const at = parseRange(params.get("at"));
  const selected = trackKey !== null && at !== null && Number.isInteger(lane) && lane >= 0;
  return {
    range: parseRange(params.get("time")),
    host: params.get("host"),
    level: LEVELS.find((level) => level === params.get("rows")) ?? null,
    toggled: params.getAll("toggle"),
    selection: selected ? { trackKey, lane, range: at } : null,
  };
}

export function timelineHref(session: string, view: Partial<View>): string {
  const { range, host, level, toggled = [], selection } = view;
  const params: string[][] = [];
  if (range) params.push(["time", formatRange(range)]);
  if (host) params.push(["host", host]);
  if (level) params.push(["rows", level]);
  for (const key of toggled) params.push(["toggle", key]);
  if (selection) {
    params.push(
      ["track", selection.trackKey],
      ["lane", String(selection.lane)],
      ["at", formatRange(selection.range)],
    );
  }
  return sessionHref("timeline", session, params);
}

function parseRange(text: string | null): TimeRange | null {
  const [start = Number.NaN, end = Number.NaN] = text?.split("..").map(Number.parseFloat) ?? [];
  return Number.isFinite(end - start) && start <= end ? { start, end } : null;
}

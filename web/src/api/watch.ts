// The histories that `fleetprof watch` writes.
import { get } from "./client";
import type { Breakdown, Finding, Problem } from "./types";

export interface Watch {
  name: string;
  location: string;
  modified: string;
}

export type WatchState = "healthy" | "suspect" | "troubled" | "busy" | "idle" | "unreachable";

export interface Recovery {
  kind: string;
  /** That of its alert. */
  window: number;
  lasted_ms: number;
  text: string;
}

export interface WatchWindow {
  window: number;
  unix_ms: number;
  duration_ms: number;
  state: WatchState;
  /** Those that answered. */
  hosts: number;
  /** The first few of `missing_count`. */
  missing: { host: string; reason: string }[];
  missing_count: number;
  steps: number;
  step_ms: number | null;
  usual_ms: number | null;
  breakdown: Breakdown | null;
  alert: Finding | null;
  recovered: Recovery[];
  /** The kinds of the alerts that are open after it. */
  open: string[];
  /** Null if none was kept, or it has been deleted. So is `baseline`. */
  session: string | null;
  baseline: string | null;
  /** The watcher's share of the job's time. */
  cost: number | null;
  cost_is_measured: boolean;
  next_in_ms: number;
  note: string | null;
}

export interface WatchHistory {
  name: string;
  /** Of the windows in the range, of which `windows` may be a choice. */
  count: number;
  /** Oldest first. */
  windows: WatchWindow[];
  problems: Problem[];
}

/** Newest first. */
export function getWatches(signal: AbortSignal): Promise<Watch[]> {
  return get("watches", {}, signal);
}

/** The `hours` up to the newest window, or all. */
export function getWatch(
  name: string,
  hours: number | null,
  signal: AbortSignal,
): Promise<WatchHistory> {
  return get("watch", { name, hours }, signal);
}

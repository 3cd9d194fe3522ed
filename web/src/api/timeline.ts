// The routes that docs/api/timeline.md describes.

import { get, type Query, type Snapshot } from "./client";
import type { TableData } from "./tableData";
import type { Kind, Problem } from "./types";

/** Nanoseconds since the start of the session. */
export interface TimeRange {
  start: number;
  end: number;
}

interface RowIdentity {
  /** Holds for one version of the session, and `key` for all. */
  id: number;
  key: string;
  name: string;
  /** Null for what belongs to the whole host. */
  plane: string | null;
}

export interface Track extends RowIdentity {
  lanes: number;
  events: number;
  holds?: "steps" | "modules" | "ops" | "framework_ops" | "scopes" | "source" | "gaps";
  runs_ops?: boolean;
  derived?: boolean;
}

export interface Counter extends RowIdentity {
  bytes: boolean;
  readings: number;
  least: number;
  most: number;
}

export interface Host {
  name: string;
  clock_offset_ms: number | null;
  tracks: Track[];
}

export interface Tracks {
  version: string;
  duration_ns: number;
  histogram: number[];
  hosts: Host[];
  problems: Problem[];
}

export interface Derived {
  host: number;
  tracks: Track[];
  counters: Counter[];
  problems: string[];
}

export type Style = [name: string, kind: Kind, matches: boolean];

export interface Slices {
  styles: Style[];
  rows: number[][];
}

/** An event, and where it lies. */
export interface Place {
  host: number;
  track: number;
  key: string;
  at: string;
  lane: number;
  name: string;
  kind: Kind;
  start_ns: number;
  duration_ns: number;
}

export interface Picked {
  event: Place | null;
  values: { least: number; most: number; last: number; readings: number } | null;
}

export type Neighbour = "previous" | "next" | "previous_in_track" | "next_in_track";

export interface TraceEvent extends Place {
  long_name: string | null;
  self_ns: number;
  step: { number: number; start_ns: number; end_ns: number } | null;
  neighbours: Record<Neighbour, Place | null>;
  arguments: { name: string; value: string }[];
}

export interface Arrival extends Place {
  device: string;
  arrival_ns: number;
  wait_ns: number | null;
}

export interface Related {
  program: string | null;
  program_id: string | null;
  op: string | null;
  framework_op: string | null;
  source: string | null;
  causes: Place[];
  effects: Place[];
  collective: Arrival[];
}

export interface SearchSummary {
  count: number;
  histogram: number[];
}

export interface Match {
  event: Place | null;
  /** Counted from 1. */
  number: number | null;
}

/** A search goes on from an event, or from a time. */
export type MatchQuery = { search: string; direction: "next" | "previous" } & (
  | { track: number; at: string }
  | { from: string; host?: number }
);

/** Plain decimals: JavaScript would write a tiny number with an exponent. */
export function decimal(ns: number): string {
  return ns.toFixed(4);
}

export function getTracks(session: string, signal: AbortSignal): Promise<Tracks> {
  return get("timeline/tracks", { session }, signal);
}

let instances = 0;

/** The routes of one version of a session. */
export class TimelineApi {
  /** Differs for each instance. Key requests by it, and a new instance repeats them all. */
  readonly key = instances++;

  constructor(readonly snapshot: Snapshot) {}

  derived(hosts: number[], signal: AbortSignal): Promise<Derived[]> {
    return this.get("derived", { hosts: hosts.join() }, signal);
  }

  slices(rows: string[], range: TimeRange, width: number, search: string, signal: AbortSignal) {
    const query = { ...within(range), width, rows: rows.join(), search: search || null };
    return this.get<Slices>("slices", query, signal);
  }

  pick(row: string, range: TimeRange, search: string, signal: AbortSignal): Promise<Picked> {
    return this.get("pick", { ...within(range), rows: row, search: search || null }, signal);
  }

  event(track: number, at: string, signal: AbortSignal): Promise<TraceEvent> {
    return this.get("event", { track, at }, signal);
  }

  related(track: number, at: string, signal: AbortSignal): Promise<Related> {
    return this.get("related", { track, at }, signal);
  }

  search(search: string, signal: AbortSignal): Promise<SearchSummary> {
    return this.get("search", { search }, signal);
  }

  match(query: MatchQuery, signal: AbortSignal): Promise<Match> {
    return this.get("match", query, signal);
  }

  totals(tracks: string, range: TimeRange, signal: AbortSignal): Promise<TableData> {
    return this.get("totals", { ...within(range), tracks }, signal);
  }

  private get<T>(route: string, query: Query, signal: AbortSignal): Promise<T> {
    return get(`timeline/${route}`, { ...this.snapshot, ...query }, signal);
  }
}

function within({ start, end }: TimeRange): Query {
  return { start: decimal(start), end: decimal(end) };
}

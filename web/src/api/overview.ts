// The replies that docs/api/overview.md describes.
import { get } from "./client";
import type { Breakdown } from "./types";

/** Step numbers, or places in an order of hosts; both ends are included. */
export interface Span {
  first: number;
  last: number;
}

/** The slowest step of those from `first` to `last`. */
export interface Bar extends Span {
  step: number;
  counted: boolean;
  /** False for the last step, whose `period_ms` is the length of its own work. */
  has_period: boolean;
  start_ns: number;
  end_ns: number;
  period_ms: number;
  wait_ms: number | null;
  breakdown: Omit<Breakdown, "per"> | null;
}

export interface StepSeries {
  measures: string[];
  bars: Bar[];
}

/** Hosts are indexes into the report's. The lists lie beside the columns. */
export interface HeatRow extends Span {
  host: number;
  mean_ms: number | null;
  values_ms: (number | null)[];
  hosts: (number | null)[];
  steps: (number | null)[];
}

export interface Heat {
  measure: string;
  low_ms: number;
  high_ms: number;
  columns: Span[];
  rows: HeatRow[];
}

export type StepsQuery = { session: string; steps: string | null; bars: number };

export type HeatQuery = {
  session: string;
  measure: string;
  order: string;
  steps: string | null;
  places: string | null;
  columns: number;
  rows: number;
};

export function getStepSeries(query: StepsQuery, signal: AbortSignal): Promise<StepSeries> {
  return get("overview/steps", query, signal);
}

export function getHeat(query: HeatQuery, signal: AbortSignal): Promise<Heat> {
  return get("overview/heat", query, signal);
}

export function getMoment(
  query: { session: string; host: string; step: number },
  signal: AbortSignal,
): Promise<{ start_ms: number; period_ms: number }> {
  return get("overview/moment", query, signal);
}

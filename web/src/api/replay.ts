import { get } from "./client";
import type { Moment, Problem, Report } from "./types";

export interface Prediction {
  fixes: string[];
  per: "step" | "capture";
  step_ms: number;
  predicted_ms: number;
  gain_ms: number;
  notes: string[];
  problems: Problem[];
}

/** A part of the critical path, which goes by the cause that has most of it. */
export interface PathStretch extends Moment {
  host: string;
  device: string | null;
  kind: string;
  cause: string | null;
}

/** `fix` has one on each line. */
export function getPrediction(
  session: string,
  fix: string,
  signal: AbortSignal,
): Promise<Prediction> {
  return get("whatif", { session, fix }, signal);
}

export function getStepReport(
  session: string,
  steps: string,
  signal: AbortSignal,
): Promise<Report> {
  return get("report", { session, steps }, signal);
}

export function getCriticalPath(
  session: string,
  within: Moment,
  signal: AbortSignal,
): Promise<PathStretch[]> {
  return get("critical_path", { session, ...within }, signal);
}

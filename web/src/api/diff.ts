// The reply that docs/diff.md and docs/api/diff.md describe.
import { get } from "./client";
import type { Column, Row } from "./tableData";
import type { Problem } from "./types";

export type Verdict = "slower" | "faster" | "within noise" | "noise unknown";

export interface Change {
  name: string;
  a_ms: number;
  b_ms: number;
  change_ms: number;
  margin_ms: number | null;
  verdict: Verdict;
}

export interface DiffSide {
  session: string;
  hosts: number;
  devices: number;
  count: number;
  problems: Problem[];
  series_ms: number[];
}

export type DiffTable = "layers" | "ops" | "spans" | "stragglers";

export interface Diff extends Record<DiffTable, Row[]> {
  a: DiffSide;
  b: DiffSide;
  per: "step" | "request";
  finding: string;
  reasons: string[];
  notes: string[];
  time: Change;
  percentiles: Change[];
  parts: Change[];
  /** Beside `ops`, whose `program`, `framework_op` and `source` are B's. */
  a_origins: (Row | null)[];
  columns: Record<DiffTable, Column[]>;
}

export function getDiff(a: string, b: string, signal: AbortSignal): Promise<Diff> {
  return get("diff", { a, b }, signal);
}

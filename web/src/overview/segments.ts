import type { Breakdown } from "../api/types";
import type { Category } from "../ui/Swatch";

export interface Segment {
  category: Category;
  ms: number;
}

/** The measured parts of a step, in the order of a bar. Waiting is cut out of the collectives. */
export function segmentsOf(
  breakdown: Omit<Breakdown, "per"> | null,
  waitMs: number | null = null,
): Segment[] {
  if (!breakdown) return [];
  const collectives = breakdown.collectives_ms ?? 0;
  // A wait that overlaps compute is not in the breakdown's collectives.
  const waiting = Math.min(waitMs ?? 0, collectives);
  const segments: Segment[] = [
    { category: "input", ms: breakdown.input_ms ?? 0 },
    { category: "compute", ms: breakdown.compute_ms ?? 0 },
    { category: "waiting", ms: waiting },
    { category: "collective", ms: collectives - waiting },
    { category: "transfer", ms: breakdown.device_to_device_ms ?? 0 },
    { category: "copy", ms: breakdown.copies_ms ?? 0 },
    { category: "compile", ms: breakdown.compile_ms ?? 0 },
    { category: "idle", ms: breakdown.idle_ms ?? 0 },
  ];
  return segments.filter(({ ms }) => ms > 0);
}

const ORDER: Category[] = [
  "input",
  "compute",
  "waiting",
  "collective",
  "transfer",
  "copy",
  "compile",
  "idle",
];

/** For a legend: the categories that some bar has. */
export function categoriesIn(bars: Segment[][]): Category[] {
  const present = new Set(bars.flat().map(({ category }) => category));
  return ORDER.filter((category) => present.has(category));
}

export function totalMs(segments: Segment[]): number {
  return segments.reduce((sum, { ms }) => sum + ms, 0);
}

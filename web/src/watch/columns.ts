// The chart's geometry: which window each pixel shows, and how high.
import type { WatchWindow } from "../api/watch";
import { type Segment, segmentsOf, totalMs } from "../overview/segments";
import { medianOf, type Stretch } from "./schedule";

/** A step that is more than this many times the median is cut off, lest it flatten the others. */
const MOST_TIMES_MEDIAN = 5;
/** Leaves the shade of a trouble visible above its bars. */
const HEADROOM = 1.15;

/** Whole pixels, of which `right` is not included. */
export interface Column {
  left: number;
  right: number;
  /** The slowest of those that fall on it. */
  window: WatchWindow;
  isTroubled: boolean;
}

export function columnsOf(stretches: Stretch[], pixelOf: (unixMs: number) => number): Column[] {
  const columns: Column[] = [];
  for (const { from, to, window } of [...stretches].sort((a, b) => a.from - b.from)) {
    const left = Math.floor(pixelOf(from));
    const right = Math.max(Math.floor(pixelOf(to)), left + 1);
    const isTroubled = window.state === "troubled" || window.open.length > 0;
    const last = columns.at(-1);
    if (!last || left >= last.right) {
      columns.push({ left, right, window, isTroubled });
      continue;
    }
    if ((window.step_ms ?? -1) > (last.window.step_ms ?? -1)) last.window = window;
    last.isTroubled ||= isTroubled;
    if (right > last.right) columns.push({ left: last.right, right, window, isTroubled });
  }
  return columns;
}

/** A window's bar. Its parts are means, so they are scaled to end at the step time. */
export function barOf({ step_ms, breakdown }: WatchWindow): Segment[] {
  if (step_ms === null) return [];
  const parts = breakdown?.per === "step" ? segmentsOf(breakdown) : [];
  if (parts.length === 0) return [{ category: "step", ms: step_ms }];
  const scale = step_ms / totalMs(parts);
  return parts.map(({ category, ms }) => ({ category, ms: ms * scale }));
}

/** The time at the top of the chart. The usual step time is always below it. */
export function topOf(windows: WatchWindow[]): number {
  const steps = windows.flatMap(({ step_ms }) => step_ms ?? []);
  const usuals = windows.flatMap(({ usual_ms }) => usual_ms ?? []);
  const limit = MOST_TIMES_MEDIAN * medianOf(steps);
  const highest = Math.max(0, ...usuals, ...steps.map((ms) => Math.min(ms, limit)));
  return HEADROOM * highest || 1;
}

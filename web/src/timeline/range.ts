import type { Place, TimeRange } from "../api/timeline";

export const SHORTEST_SPAN_NS = 10;

export function spanOf({ start, end }: TimeRange): number {
  return end - start;
}

/** The nearest range that lies within the session and is not too short to draw. */
export function clamp(range: TimeRange, durationNs: number): TimeRange {
  const limit = Math.max(durationNs, SHORTEST_SPAN_NS);
  const span = Math.min(Math.max(spanOf(range), SHORTEST_SPAN_NS), limit);
  const start = Math.max(0, Math.min(range.start + (spanOf(range) - span) / 2, limit - span));
  return { start, end: start + span };
}

/** Multiplies the span by `factor`. The instant at `anchor`, from 0 (left) to 1, stays in place. */
export function zoom(range: TimeRange, factor: number, anchor: number): TimeRange {
  const span = Math.max(spanOf(range) * factor, SHORTEST_SPAN_NS);
  const start = range.start + (spanOf(range) - span) * anchor;
  return { start, end: start + span };
}

/** Moves later by a number of screens. */
export function pan(range: TimeRange, screens: number): TimeRange {
  const shift = spanOf(range) * screens;
  return { start: range.start + shift, end: range.end + shift };
}

/** A stretch of time laid over a number of pixels. */
export interface Scale {
  range: TimeRange;
  width: number;
}

export function timeAt({ range, width }: Scale, x: number): number {
  return range.start + (spanOf(range) * x) / width;
}

export function pixelAt({ range, width }: Scale, ns: number): number {
  return ((ns - range.start) * width) / spanOf(range);
}

export function sameScale(a: Scale, b: Scale): boolean {
  return a.width === b.width && a.range.start === b.range.start && a.range.end === b.range.end;
}

export function extentOf({ start_ns, duration_ns }: Place): TimeRange {
  return { start: start_ns, end: start_ns + duration_ns };
}

export function between(a: number, b: number): TimeRange {
  return { start: Math.min(a, b), end: Math.max(a, b) };
}

export function centredOn(range: TimeRange, ns: number): TimeRange {
  return { start: ns - spanOf(range) / 2, end: ns + spanOf(range) / 2 };
}

/** `range` itself if it shows some of `wanted`, else as long a range that does. */
export function showing(range: TimeRange, wanted: TimeRange): TimeRange {
  const margin = spanOf(range) / 100;
  if (wanted.end >= range.start + margin && wanted.start <= range.end - margin) return range;
  return centredOn(range, wanted.start + Math.min(spanOf(wanted), spanOf(range) * 0.8) / 2);
}

import type { Style, TimeRange } from "../api/timeline";
import { pixelAt, type Scale, timeAt } from "./range";

/** Thin slices can be picked from this many pixels away. */
const PICK_REACH = 3;

/** One row as the server drew it. Its pixels are those of `scale`. */
export interface Picture {
  scale: Scale;
  /** What its matches are matches of. */
  search: string;
  styles: Style[];
  runs: number[];
}

/** The last two are a style and a count of events or, for a counter, the least and most level. */
export type RunVisitor = (x: number, width: number, third: number, fourth: number) => void;

export function forEachRun({ runs }: Picture, visit: RunVisitor): void {
  for (let index = 0, x = 0; index < runs.length; index += 4) {
    const width = runs[index + 1] as number;
    x += runs[index] as number;
    visit(x, width, runs[index + 2] as number, runs[index + 3] as number);
    x += width;
  }
}

export interface Hit {
  /** The time of the run's pixel that is nearest to the pointer. */
  range: TimeRange;
  /** Of the whole run: its width in the picture's pixels, its style and its events. */
  pixels: number;
  style: number;
  count: number;
}

/** The run at or near pixel `x`, when the picture is shown at the scale `shown`. */
export function hitAt(picture: Picture, shown: Scale, x: number): Hit | null {
  const at = pixelAt(picture.scale, timeAt(shown, x));
  let nearest: Parameters<RunVisitor> | undefined;
  let nearestDistance = PICK_REACH;
  forEachRun(picture, (...run) => {
    const [left, width] = run;
    const distance = Math.max(left - at, at - (left + width), 0);
    if (distance <= nearestDistance) [nearest, nearestDistance] = [run, distance];
  });
  if (!nearest) return null;
  const [left, width, style, count] = nearest;
  const pixel = Math.max(left, Math.min(Math.floor(at), left + width - 1));
  const range = { start: timeAt(picture.scale, pixel), end: timeAt(picture.scale, pixel + 1) };
  return { range, pixels: width, style, count };
}

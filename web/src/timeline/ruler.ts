import { formatCount, unitOf } from "../ui/format";
import { type Scale, spanOf } from "./range";

const LEAST_TICK_GAP = 84;

export interface Ruler {
  /** What the labels count from. Far into a session, whole times would be too long to read. */
  originNs: number;
  ticks: { ns: number; label: string }[];
}

export function rulerFor({ range, width }: Scale): Ruler {
  const step = roundStep((spanOf(range) * LEAST_TICK_GAP) / Math.max(width, 1));
  const unit = unitOf(step);
  const unitNs = 10 ** unit.exponent;
  const block = 1000 * unitNs;
  const originNs = range.end < 10 * block ? 0 : Math.floor(range.start / block) * block;
  const first = Math.ceil(range.start / step);
  const ticks = Array.from({ length: Math.floor(range.end / step) - first + 1 }, (_, index) => {
    const ns = (first + index) * step;
    const sign = originNs > 0 ? "+" : "";
    return { ns, label: `${sign}${formatCount((ns - originNs) / unitNs)} ${unit.name}` };
  });
  return { originNs, ticks };
}

/** Rounds up to 1, 2 or 5 times a power of ten, and to a whole nanosecond. */
function roundStep(ns: number): number {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(ns)));
  return power * ([1, 2, 5].find((multiple) => multiple * power >= ns) ?? 10);
}

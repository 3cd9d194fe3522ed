export interface Scale {
  /** From a value to a pixel. */
  at(value: number): number;
  ticks: number[];
  /** The pixels of its lowest and its highest value. */
  start: number;
  end: number;
}

/** Round values from `low` to `high`, about `count` of them. */
export function roundTicks(low: number, high: number, count: number, leastStep = 0): number[] {
  const rough = Math.max((high - low) / Math.max(count, 1), leastStep);
  if (!(rough > 0)) return [low];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, count + 1);
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(15)));
}

export function linearScale(
  low: number,
  high: number,
  start: number,
  end: number,
  ticks: number[],
): Scale {
  const at = (value: number) =>
    start + (end - start) * (high > low ? (value - low) / (high - low) : 0.5);
  return { at, ticks, start, end };
}

/** Holds the positive ones of `values`, with ticks at powers of ten. */
export function logScale(
  values: number[],
  start: number,
  end: number,
): Scale & { low: number; high: number } {
  const powers = values.filter((value) => value > 0).map(Math.log10);
  if (powers.length === 0) powers.push(0);
  const low = Math.floor(Math.min(...powers) - 0.1);
  const high = Math.max(Math.max(...powers) + 0.5, low + 1);
  const stride = Math.ceil(((high - low) * 30) / Math.max(Math.abs(end - start), 30));
  const length = Math.floor((high - low) / stride) + 1;
  return {
    at: (value) => start + ((end - start) * (Math.log10(value) - low)) / (high - low),
    ticks: Array.from({ length }, (_, index) => 10 ** (low + index * stride)),
    start,
    end,
    low: 10 ** low,
    high: 10 ** high,
  };
}

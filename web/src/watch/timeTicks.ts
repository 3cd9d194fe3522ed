// The axis of wall-clock time, in the reader's time zone.
import { formatDateTime } from "../ui/format";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * 1000, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
].sort((a, b) => a - b);

const offsetAt = (unixMs: number) => new Date(unixMs).getTimezoneOffset() * MINUTE;

/** Round times from `from` to `to`, about `count` of them at most. */
export function timeTicks(from: number, to: number, count: number): number[] {
  const rough = (to - from) / Math.max(count, 1);
  const step = STEPS.find((each) => each >= rough) ?? Math.ceil(rough / DAY) * DAY;
  const first = Math.ceil((from - offsetAt(from)) / step);
  const length = Math.floor((to - offsetAt(to)) / step) - first + 1;
  // The offset changes with summer time, so each tick looks up its own.
  const ticks = Array.from({ length }, (_, index) => (first + index) * step).map(
    (local) => local + offsetAt(local + offsetAt(local)),
  );
  return [...new Set(ticks)];
}

/** "14:30", with seconds if it has any, and the date in place of midnight. */
export function tickText(unixMs: number): string {
  const [date = "", time = ""] = formatDateTime(new Date(unixMs)).split(" ");
  return time === "00:00:00" ? date.slice(5) : time.replace(/:00$/, "");
}

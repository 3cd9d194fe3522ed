// When windows were due, and so when the watcher was off.
import type { WatchWindow } from "../api/watch";

/** Fetching and analysing traces takes time that no window states. */
const GRACE_MS = 30_000;

/** The time for which a window stands: from its start to the next one's, if that came when due. */
export interface Stretch {
  from: number;
  to: number;
  window: WatchWindow;
}

const periodOf = ({ duration_ms, next_in_ms }: WatchWindow) => duration_ms + next_in_ms;

export function medianOf(values: number[]): number {
  return [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)] ?? 0;
}

export function stretchesOf(windows: WatchWindow[]): Stretch[] {
  const usual = medianOf(windows.map(periodOf));
  return windows.map((window, index) => {
    const from = window.unix_ms;
    const own = periodOf(window);
    const next = windows[index + 1];
    // The watcher's clock may have been set back.
    if (!next || next.unix_ms < from) return { from, to: from + own, window };
    // The server leaves windows out of a long range, and what those promised is not known.
    const leftOut = Math.max(next.window - window.window - 1, 0);
    const due = own + leftOut * Math.max(own, periodOf(next), usual);
    const isOnTime = next.unix_ms - from <= 1.5 * due + GRACE_MS;
    return { from, to: isOnTime ? next.unix_ms : from + own, window };
  });
}

/** Whether the window after `newest` should long have been written, which is once it has ended. */
export function isOverdue(newest: WatchWindow, now: number): boolean {
  return now - newest.unix_ms > 2 * (periodOf(newest) + GRACE_MS);
}

import type { Finding } from "../api/types";
import type { WatchState, WatchWindow } from "../api/watch";
import { formatMs, formatShare } from "../ui/format";

const STATE_NAMES: Record<WatchState, string> = {
  healthy: "Healthy",
  suspect: "Looks wrong; the next window decides",
  troubled: "In trouble",
  busy: "Gave way to another profiler",
  idle: "Idle: no step was seen, and none expected",
  unreachable: "No host answered",
};

const KIND_NAMES = new Map([["gc", "garbage collection"]]);

export function stateName(state: WatchState): string {
  // A newer watcher may have written the history.
  return STATE_NAMES[state] ?? state;
}

export function kindName(kind: string): string {
  return KIND_NAMES.get(kind) ?? kind.replaceAll("_", " ");
}

export function alertName({ kind, host }: Finding): string {
  return host === null ? kindName(kind) : `${kindName(kind)} on ${host}`;
}

/** Such as "25% over the usual 20.0 ms". */
export function againstUsual({ step_ms, usual_ms }: WatchWindow): string {
  if (!usual_ms) return "the usual is not known yet";
  const usual = formatMs(usual_ms);
  if (step_ms === null) return `usually ${usual}`;
  const excess = step_ms / usual_ms - 1;
  if (Math.abs(excess) < 0.005) return `as the usual ${usual}`;
  if (excess >= 1) return `${(excess + 1).toFixed(1)} times the usual ${usual}`;
  return `${formatShare(Math.abs(excess))} ${excess > 0 ? "over" : "under"} the usual ${usual}`;
}

/** The watcher aims to stay under 1%, so whole percents would say nothing. */
export function formatCost(share: number): string {
  return share > 0 && share < 0.0001 ? "<0.01%" : `${Number((100 * share).toPrecision(2))}%`;
}

export function missingHosts({ missing, missing_count }: WatchWindow, most: number): string {
  const named = missing.slice(0, most).map(({ host, reason }) => `${host} (${reason})`);
  const rest = missing_count - named.length;
  return named.join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

import { useEffect, useMemo, useReducer } from "preact/hooks";
import { ApiError } from "../api/client";
import type { Derived, TimelineApi } from "../api/timeline";

/** The derived rows of the hosts that have been asked for, by the hosts' indexes. */
export function useDerived(api: TimelineApi) {
  const [, refresh] = useReducer<number, void>((count) => count + 1, 0);
  const state = useMemo(
    () => ({
      byHost: new Map<number, Derived>(),
      asked: new Set<number>(),
      pending: 0,
      error: null as ApiError | null,
      controller: new AbortController(),
    }),
    [api],
  );
  useEffect(() => () => state.controller.abort(), [state]);

  async function request(hosts: number[]) {
    const missing = [...new Set(hosts)].filter((host) => !state.asked.has(host));
    if (missing.length === 0) return;
    for (const host of missing) state.asked.add(host);
    state.pending++;
    refresh();
    try {
      const arrived = await api.derived(missing, state.controller.signal);
      state.byHost = new Map([...state.byHost, ...arrived.map((one) => [one.host, one] as const)]);
    } catch (thrown) {
      state.error = ApiError.from(thrown);
    }
    state.pending--;
    if (!state.controller.signal.aborted) refresh();
  }

  return { byHost: state.byHost, pending: state.pending > 0, error: state.error, request };
}

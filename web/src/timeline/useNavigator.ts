// Holds the view, and makes the moves that take a request to the server.

import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { ApiError } from "../api/client";
import type { Place, TimeRange } from "../api/timeline";
import { useAddress } from "../app/history";
import { parseRoute } from "../app/route";
import { UNTOUCHED_TABLE } from "../ui/table/state";
import type { Commands } from "./keys";
import { clamp, extentOf, showing } from "./range";
import { parseView, type View, viewHref } from "./view";

export type Navigator = ReturnType<typeof useNavigator>;

/** Asks a question anew. It is given the latest commands, since track ids may have changed. */
export type Repeat = (commands: Commands) => void;

export function useNavigator(session: string, durationNs: number) {
  const [view, setView] = useState(() => parseView(parseRoute(location.hash).params));
  const [jumps, setJumps] = useState(0);
  const [failed, setFailed] = useState<{ error: ApiError; repeat: Repeat } | null>(null);
  const [asking, setAsking] = useState(false);
  const request = useRef<AbortController | null>(null);
  useAddress(viewHref(session, view), jumps);
  useEffect(() => () => request.current?.abort(), []);

  const rangeOf = (chosen: TimeRange | null) =>
    clamp(chosen ?? { start: 0, end: durationNs }, durationNs);
  const range = useMemo(() => rangeOf(view.range), [view.range, durationNs]);

  function update(change: Partial<View> | ((old: View) => Partial<View>)) {
    setView((old) => ({ ...old, ...(typeof change === "function" ? change(old) : change) }));
  }

  function move(to: (range: TimeRange) => TimeRange) {
    update((old) => ({ range: clamp(to(rangeOf(old.range)), durationNs) }));
  }

  function select(change: Partial<Pick<View, "event" | "area">>) {
    request.current?.abort();
    setAsking(false);
    setFailed(null);
    update((old) => {
      // An area's totals and a collective's arrivals share the panel, but not their filter.
      const isSameTable = (old.area && change.area) || (old.event && change.event);
      const table = isSameTable ? { ...old.table, row: null } : UNTOUCHED_TABLE;
      return { event: null, area: null, table, ...change };
    });
  }

  /** Selects the event and brings it into view. Back undoes a "jump". */
  function goTo(place: Place, how: "step" | "jump" = "step") {
    select({ event: { key: place.key, at: place.at } });
    update((old) => ({
      range: old.range && rangeOf(showing(rangeOf(old.range), extentOf(place))),
    }));
    if (how === "jump") setJumps((count) => count + 1);
  }

  /** Only the answer to the latest question is acted on. */
  function ask<T>(
    question: (signal: AbortSignal) => Promise<T>,
    act: (answer: T) => void,
    repeat: Repeat,
  ) {
    request.current?.abort();
    request.current = new AbortController();
    const { signal } = request.current;
    const settle = (error: ApiError | null) => {
      setAsking(false);
      setFailed(error && { error, repeat });
    };
    setAsking(true);
    question(signal).then(
      (answer) => {
        if (signal.aborted) return;
        settle(null);
        act(answer);
      },
      (thrown) => signal.aborted || settle(ApiError.from(thrown)),
    );
  }

  /** Forgets the last question's failure, if it had one, and gives the way to ask it again. */
  function takeFailed(): Repeat | null {
    setFailed(null);
    return failed?.repeat ?? null;
  }

  const error = failed?.error ?? null;
  return { view, range, error, asking, update, move, select, goTo, ask, takeFailed };
}

import type { Moment, Straggler } from "../api/types";
import { tableHref } from "../tables/link";
import { timelineLink } from "../timeline/link";
import { equalsFilter } from "../ui/table/arrange";

export function rangeOf({ start_ns, end_ns }: Moment): { start: number; end: number } {
  return { start: start_ns, end: end_ns };
}

/** The timeline at `host`, zoomed to the step that `straggler` gives as its example. */
export function hostHref(session: string, host: string, straggler?: Straggler): string {
  const example = straggler?.example;
  return timelineLink(session, { host, range: example ? rangeOf(example) : null });
}

/** The steps that have the most of `column`, each of which leads to the timeline. */
export function stepsHref(session: string, column: string, host?: string): string {
  const filter = host === undefined ? "" : equalsFilter("host", host);
  return tableHref(session, "steps", { sort: { column, descending: true }, filter });
}

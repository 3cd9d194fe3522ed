import type { Finding, Moment, Straggler } from "../api/types";
import { tableHref } from "../tables/link";
import { type EventConditions, timelineLink } from "../timeline/link";
import { equalsFilter } from "../ui/table/terms";

export function rangeOf({ start_ns, end_ns }: Moment): { start: number; end: number } {
  return { start: start_ns, end: end_ns };
}

/** The kinds of finding whose cause is an op or a collective, and so names events. */
const SUBJECT_OF_KIND: Record<string, EventConditions["as"]> = {
  op: "op",
  waste: "op",
  collectives: "collective",
  copies: "op",
  device_to_device: "op",
};

/** The step that a finding gives as its example, with the longest event of its cause selected. */
export function exampleHref(session: string, { kind, host, cause, example }: Finding): string {
  if (!example) return timelineLink(session, { host });
  const longest_in_ms = `${example.start_ns / 1e6}..${example.end_ns / 1e6}`;
  const as = SUBJECT_OF_KIND[kind];
  const name = as ? cause : null;
  return timelineLink(session, {
    host,
    range: rangeOf(example),
    name,
    only: { as, host, longest_in_ms },
  });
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

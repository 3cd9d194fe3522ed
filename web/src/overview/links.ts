import type { Straggler } from "../api/types";
import { timelineLink } from "../timeline/link";

/** The timeline at `host`, zoomed to the step that `straggler` gives as its example. */
export function hostHref(session: string, host: string, straggler?: Straggler): string {
  const example = straggler?.example;
  const range = example ? { start: example.start_ns, end: example.end_ns } : null;
  return timelineLink(session, { host, range });
}

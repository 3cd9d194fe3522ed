// A row of a result leads to the timeline if it keeps the usual names of its columns.
import type { Row } from "../api/tableData";
import { rangeAround, timelineLink } from "../timeline/link";
import { numberIn, textIn } from "../ui/table/cells";

const AROUND_INSTANT_MS = 1;

function lengthMsOf(row: Row, startMs: number): number | null {
  const [end, us] = [numberIn(row, "end_ms"), numberIn(row, "duration_us")];
  if (us !== null) return us / 1000;
  return end === null ? numberIn(row, "duration_ms") : end - startMs;
}

/** A row with a `start_ms` is one event. In any other, `op` stands for all that the row sums up. */
export function linkOf(session: string, row: Row, column: string): string | null {
  const [start, op] = [numberIn(row, "start_ms"), textIn(row, "op")];
  if (!(column === "start_ms" && start !== null) && !(column === "op" && op)) return null;
  const [host, program] = [textIn(row, "host"), textIn(row, "program")];
  const place = { host, device: textIn(row, "device"), track: textIn(row, "track") };
  if (start === null) {
    const program_id = textIn(row, "program_id");
    const only = { ...place, program, program_id, steps: numberIn(row, "step") };
    // Elsewhere `op` may be a framework's op or a collective, and has no program.
    return timelineLink(session, { host, name: op, only: { ...only, as: program ? "op" : null } });
  }
  const length = lengthMsOf(row, start);
  return timelineLink(session, {
    range: rangeAround(start, length ?? AROUND_INSTANT_MS),
    host,
    name: textIn(row, "name") ?? op,
    only: {
      ...place,
      start_ms: start,
      duration_us: length && Number((1000 * length).toPrecision(13)),
    },
  });
}

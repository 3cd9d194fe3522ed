import type { Diff, DiffTable } from "../api/diff";
import type { Row } from "../api/tableData";
import { sessionHref } from "../app/route";
import { type EventConditions, timelineLink } from "../timeline/link";
import { textIn } from "../ui/table/cells";

/** The page's session is B, so that the other tabs lead to what is being judged. */
export function compareHref(a: string | null, b: string): string {
  return sessionHref("compare", b, a === null ? [] : [["baseline", a]]);
}

function conditionsOnOp(origin: Row): EventConditions {
  const program = textIn(origin, "program");
  // Outside a program, a row stands for all ops of its name, or for all calls of a PyTorch op.
  if (!program) return { program: "" };
  const [framework_op, source] = [textIn(origin, "framework_op"), textIn(origin, "source")];
  return { as: "op", program, framework_op, source };
}

/** An op's name, or else a time, leads to its events in the session that it is about. */
export function linkOf(diff: Diff, table: DiffTable, row: Row, column: string): string | null {
  const [, side] = (table === "ops" ? /^(.)_op$/ : /^(.)_(lost_)?ms$/).exec(column) ?? [];
  if ((side !== "a" && side !== "b") || !row[column]) return null;
  const { session } = diff[side];
  switch (table) {
    case "layers":
      // Its repeats are folded by how they changed, so no row of either session need be the same.
      return null;
    case "ops": {
      const origin = (side === "a" && diff.a_origins[diff.ops.indexOf(row)]) || row;
      return timelineLink(session, { name: textIn(row, column), only: conditionsOnOp(origin) });
    }
    case "spans":
      return timelineLink(session, { name: `${row.place === "python" ? "$" : ""}${row.span}` });
    case "stragglers":
      return timelineLink(session, { host: textIn(row, "host") });
  }
}

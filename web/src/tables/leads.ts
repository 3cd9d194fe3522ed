// Where a row leads. This goes by the names of columns, so a new table gets its links unasked.
import type { Row } from "../api/tableData";
import { rangeAround, timelineLink } from "../timeline/link";
import { equalsFilter } from "../ui/table/arrange";
import { numberIn, textIn } from "../ui/table/cells";
import { tableHref } from "./link";
import { scopeOf, type View } from "./view";

export interface Lead {
  label: string;
  href: string;
  /** The cell that is a link to it. */
  column?: string;
}

type Context = Pick<View, "session" | "selection"> & { table: { name: string } };

const LENGTH_COLUMNS = ["duration_ms", "latency_ms", "period_ms"];
const AROUND_INSTANT_MS = 0.5;
const EVENT_NAME_COLUMNS: Record<string, string> = {
  kernels: "name",
  causes: "name",
  stragglers: "cause",
};
// These have a row or a few for each host, so a host's rows are its steps.
const HOST_LISTS = ["hosts", "stragglers", "clocks", "environment", "findings"];

/** In the form that names one program. */
export function programOf(row: Row): string | null {
  const [name, id] = [textIn(row, "program"), textIn(row, "program_id")];
  return name && id ? `${name}(${id})` : (name ?? id);
}

export function momentHref(session: string, row: Row): string | null {
  const [start, end] = [numberIn(row, "start_ms"), numberIn(row, "end_ms")];
  if (start === null) return null;
  const length =
    end === null ? LENGTH_COLUMNS.map((name) => numberIn(row, name)).find(Boolean) : end - start;
  const range = length
    ? rangeAround(start, length)
    : rangeAround(start - AROUND_INSTANT_MS, 2 * AROUND_INSTANT_MS);
  return timelineLink(session, { range, host: textIn(row, "host") });
}

function filterOn(row: Row, columns: string[]): string {
  const terms = columns.map((name) => [name, textIn(row, name) ?? numberIn(row, name)] as const);
  return terms.flatMap(([name, cell]) => (cell === null ? [] : equalsFilter(name, cell))).join(" ");
}

/** In order of use. Several may name one column, of which the first is its link. */
export function leadsOf({ session, selection, table }: Context, row: Row): Lead[] {
  const leads: Lead[] = [];
  const scope = scopeOf(selection);
  const toRows = (label: string, name: string, by: string[], column?: string) =>
    leads.push({
      label,
      column,
      href: tableHref(session, name, { ...scope, filter: filterOn(row, by) }),
    });
  const toEvents = (column: string) => {
    const href = timelineLink(session, { name: textIn(row, column), host: textIn(row, "host") });
    leads.push({ label: "Events in the timeline", column, href });
  };

  const moment = momentHref(session, row);
  if (moment)
    leads.push({ label: "This moment in the timeline", column: "start_ms", href: moment });
  const eventColumn = EVENT_NAME_COLUMNS[table.name];
  if (eventColumn && row[eventColumn]) toEvents(eventColumn);

  const program = programOf(row);
  const op = textIn(row, "op");
  if (program && op) {
    const focus = { ...scope, program, op };
    const graph = tableHref(session, "neighbours", { ...focus, depth: selection.depth });
    leads.push({ label: "Graph", column: "op", href: graph });
    leads.push({ label: "HLO", href: tableHref(session, "hlo", focus) });
  }
  // A fused instruction has no events of its own.
  if (op && row.kind !== "fused" && row.count !== null && eventColumn === undefined) toEvents("op");
  if (program) {
    const focus = { ...scope, program };
    leads.push({
      label: "Program’s HLO",
      column: "program",
      href: tableHref(session, "hlo", focus),
    });
    leads.push({ label: "Program’s buffers", href: tableHref(session, "buffers", focus) });
    toRows("Program’s ops", "hlo_ops", ["program", "program_id"]);
  }

  if (row.allocator) {
    // Every host's events may be too many to hold, so the link asks for one's.
    const one = { ...scope, hosts: [`${row.host}`], filter: filterOn(row, ["allocator"]) };
    if (table.name !== "memory") {
      leads.push({
        label: "Memory over time",
        column: "allocator",
        href: tableHref(session, "memory", one),
      });
    }
    if (table.name !== "memory_peak")
      toRows("What fills the peak", "memory_peak", ["host", "allocator"], "allocator");
  }
  if (typeof row.step === "number") toRows("This step on every host", "steps", ["step"], "step");
  if (row.host) {
    const isList = HOST_LISTS.includes(table.name);
    toRows(
      `This host’s ${isList ? "steps" : "rows"}`,
      isList ? "steps" : table.name,
      ["host"],
      "host",
    );
  }
  const named = textIn(row, "table");
  if (named)
    leads.push({
      label: `Table ${named}`,
      column: "table",
      href: tableHref(session, named, scope),
    });
  return leads;
}

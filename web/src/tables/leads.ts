// Where a row leads. This goes by the names of columns, so a new table gets its links unasked.
import type { Row } from "../api/tableData";
import { type EventConditions, rangeAround, timelineLink } from "../timeline/link";
import { numberIn, textIn } from "../ui/table/cells";
import { conditionsOf } from "../ui/table/terms";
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
const MEMORY_TABLES = ["buffers", "program_memory", "memory", "memory_peak"];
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
  const cellOf = (name: string) => textIn(row, name) ?? numberIn(row, name);
  return conditionsOf(Object.fromEntries(columns.map((name) => [name, cellOf(name)])));
}

/** What tells the row's events from others of their name. */
function conditionsOnEvents({ selection, table }: Context, row: Row): EventConditions {
  const host = textIn(row, "host");
  const scope = {
    host,
    hosts: host ? null : selection.hosts?.join() || null,
    steps: selection.steps,
  };
  // To have no value is a mark too, unlike a column that the table lacks.
  const own = (name: string) => (name in row ? String(row[name] ?? "") : null);
  const program = own("program");
  if (table.name === "collectives") {
    // Its `program_id` is that of the first host only.
    const group = { group: textIn(row, "group"), group_key: numberIn(row, "group_key") };
    return { ...scope, as: "collective", program: program || null, ...group };
  }
  if (program === null) return scope;
  const isKernel = table.name === "kernels";
  const ofOps = { ...scope, as: isKernel ? null : ("op" as const), program };
  if (program) {
    return { ...ofOps, program_id: textIn(row, "program_id"), op: isKernel ? own("op") : null };
  }
  // Outside a program, one kernel is a different op for each call that launches it.
  return {
    ...ofOps,
    framework_op: own("framework_op"),
    source: own("source"),
    inputs: own("inputs"),
  };
}

/** In order of use. Several may name one column, of which the first is its link. */
export function leadsOf(context: Context, row: Row): Lead[] {
  const { session, selection, table } = context;
  const leads: Lead[] = [];
  const scope = scopeOf(selection);
  const toRows = (label: string, name: string, by: string[], column?: string) =>
    leads.push({
      label,
      column,
      href: tableHref(session, name, { ...scope, filter: filterOn(row, by) }),
    });
  const toEvents = (column: string) => {
    const href = timelineLink(session, {
      name: textIn(row, column),
      host: textIn(row, "host"),
      only: conditionsOnEvents(context, row),
    });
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
  // A fused instruction has no events of its own, and what holds memory need not have any.
  const hasRun = row.kind !== "fused" && row.count !== null && !MEMORY_TABLES.includes(table.name);
  if (op && hasRun && eventColumn === undefined) toEvents("op");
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

import type { Query } from "../api/client";
import type { TableDefinition } from "../api/tables";
import type { UpdateParams } from "../app/history";
import { selectionParams, type TableSelection } from "./link";

/** What the parts of a table's view share. */
export interface View {
  session: string;
  revision: string;
  /** Of the files behind the rows that are shown, once those have come. */
  version?: string;
  table: TableDefinition;
  selection: TableSelection;
  params: URLSearchParams;
  update: UpdateParams;
}

/** The part of a selection that `table` takes. */
export function takenBy({ takes }: TableDefinition, selection: TableSelection): TableSelection {
  const focus = Object.fromEntries(takes.map((name) => [name, selection[name]]));
  return { ...scopeOf(selection), ...focus };
}

/** The part of a selection that every table takes. */
export function scopeOf({ hosts, steps }: TableSelection): TableSelection {
  return { hosts, steps };
}

/** Asks for the view's rows, or for those of another table under the same selection. */
export function queryOf({ session, version, table, selection }: View, name = table.name): Query {
  return { session, version, name, ...Object.fromEntries(selectionParams(selection)) };
}

/** Changes that leave `params` with only the session and `kept`. */
export function onlyParams(params: URLSearchParams, kept: string[][]) {
  const dropped = [...params.keys()].filter((name) => name !== "session");
  return Object.fromEntries([...dropped.map((name) => [name, null]), ...kept]);
}

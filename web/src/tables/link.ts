import { sessionHref } from "../app/route";
import { type TableState, tableStateParams } from "../ui/table/state";

/** Which rows the server is to work out. What is left out means all, or the table's own choice. */
export interface TableSelection {
  hosts?: string[];
  /** Such as "12" or "10-20". */
  steps?: string;
  program?: string;
  op?: string;
  depth?: string;
}

export function selectionParams({ hosts = [], steps, program, op, depth }: TableSelection) {
  const values = { hosts: hosts.join(","), steps, program, op, depth };
  return Object.entries(values).filter((pair): pair is [string, string] => Boolean(pair[1]));
}

export function parseSelection(params: URLSearchParams): TableSelection {
  const text = (name: string) => params.get(name) || undefined;
  return {
    hosts: text("hosts")?.split(","),
    steps: text("steps"),
    program: text("program"),
    op: text("op"),
    depth: text("depth"),
  };
}

/** The view of a table. `equalsFilter` makes a `filter` for one value of a column. */
export function tableHref(
  session: string,
  name: string,
  view: TableSelection & Partial<TableState> = {},
): string {
  const params = [["name", name], ...selectionParams(view), ...tableStateParams(view)];
  return sessionHref("tables", session, params);
}

export interface Sort {
  column: string;
  descending: boolean;
}

/** What a reader has chosen in a table. */
export interface TableState {
  sort: Sort | null;
  filter: string;
  /** Whether detail columns are shown. */
  details: boolean;
  /** The place, after sorting and filtering, of the row whose full values are shown. */
  row: number | null;
}

export const UNTOUCHED_TABLE: TableState = { sort: null, filter: "", details: false, row: null };

export function formatSort({ column, descending }: Sort): string {
  return descending ? `-${column}` : column;
}

/** `prefix` parts the tables of a page that has several. */
export function parseTableState(params: URLSearchParams, prefix = ""): TableState {
  const sort = params.get(`${prefix}sort`);
  const row = params.get(`${prefix}row`) ?? "";
  return {
    sort: sort ? { column: sort.replace(/^-/, ""), descending: sort.startsWith("-") } : null,
    filter: params.get(`${prefix}filter`) ?? "",
    details: params.get(`${prefix}columns`) === "all",
    row: /^\d+$/.test(row) ? Number(row) : null,
  };
}

export function tableStateParams(state: Partial<TableState>, prefix = ""): string[][] {
  const { sort, filter, details, row = null } = state;
  const params: string[][] = [];
  if (filter) params.push([`${prefix}filter`, filter]);
  if (sort) params.push([`${prefix}sort`, formatSort(sort)]);
  if (details) params.push([`${prefix}columns`, "all"]);
  if (row !== null) params.push([`${prefix}row`, String(row)]);
  return params;
}

/** The changes to a URL's parameters that leave it with this state, whatever state it had. */
export function tableStateChanges(state: Partial<TableState>, prefix = "") {
  const cleared = ["filter", "sort", "columns", "row"].map((name) => [prefix + name, null]);
  const changes = [...cleared, ...tableStateParams(state, prefix)];
  return Object.fromEntries(changes) as Record<string, string | null>;
}

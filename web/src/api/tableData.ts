// A table as the server describes it, in the reply of any route.

export type Unit =
  | "text"
  | "long_text"
  | "flag"
  | "number"
  | "decimal"
  | "count"
  | "large_count"
  | "bytes"
  | "milliseconds"
  | "microseconds"
  | "share";

export interface Column {
  name: string;
  unit: Unit;
  meaning: string;
  /** Shown only on request. */
  detail: boolean;
}

/** Null was not measured. */
export type Cell = string | number | boolean | null;

export type Row = Record<string, Cell>;

export interface TableData {
  columns: Column[];
  rows: Row[];
}

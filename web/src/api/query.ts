import { get } from "./client";
import type { Column, TableData } from "./tableData";
import type { Problem } from "./types";

export interface QueryResult extends TableData {
  /** The query has more rows than these. */
  cut: boolean;
  notes: string[];
  problems: Problem[];
}

export interface SqlTable {
  name: string;
  meaning: string;
  columns: Column[];
}

export interface Schema {
  tables: SqlTable[];
  time_limit_ms: number;
  row_limit: number;
}

export function getSchema(signal: AbortSignal): Promise<Schema> {
  return get("query/schema", {}, signal);
}

export function getQuery(session: string, sql: string, signal: AbortSignal): Promise<QueryResult> {
  return get("query", { session, sql }, signal);
}

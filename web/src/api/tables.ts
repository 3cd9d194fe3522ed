// The routes that docs/api/tables.md describes.
import { apiUrl, get, type Query } from "./client";
import type { Row, TableData } from "./tableData";
import type { Problem } from "./types";

export type FocusName = "program" | "op" | "depth";

export interface TableDefinition {
  name: string;
  topic: string;
  question: string;
  takes: FocusName[];
  tree: boolean;
}

export interface TableCount {
  name: string;
  rows: number;
  why_empty: string | null;
}

export interface Branch {
  row: number;
  unfolded: boolean;
}

export interface TablePage extends TableData {
  version: string;
  total: number;
  matching: number;
  not_understood: string[];
  branches: (Branch | null)[] | null;
  why_empty: string | null;
  notes: string[];
  problems: Problem[];
}

export type Point = [x: number, y: number];

export interface SeriesSet {
  count: number;
  from: number;
  to: number;
  points: Point[][];
  peaks: Row[];
}

export function getDefinitions(signal: AbortSignal): Promise<TableDefinition[]> {
  return get("tables/definitions", {}, signal);
}

export function getCounts(session: string, signal: AbortSignal): Promise<TableCount[]> {
  return get("tables", { session }, signal);
}

export function getTablePage(query: Query, signal: AbortSignal): Promise<TablePage> {
  return get("table", query, signal);
}

export function getSeries(query: Query, signal: AbortSignal): Promise<SeriesSet> {
  return get("table/series", query, signal);
}

export function tableDownloadUrl(query: Query, format: string): string {
  return apiUrl("table/download", { ...query, format });
}

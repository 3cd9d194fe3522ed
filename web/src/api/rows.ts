// The server sorts and filters the rows that a page holds, as it does its own tables.
import { ApiError, post } from "./client";
import type { Row, TableData } from "./tableData";

// A character takes up to three bytes, and a request's body up to 1 MiB.
const CHARACTERS_IN_PART = 300_000;

export interface RowOrder {
  /** Indexes of those that pass the filter. */
  rows: number[];
  not_understood: string[];
}

/** The ids of the parts in which rows were sent. */
const sent = new WeakMap<Row[], Promise<string[]>>();

async function send({ columns, rows }: TableData): Promise<string[]> {
  const parts: unknown[][] = [];
  let room = 0;
  for (const row of rows) {
    const cells = columns.map(({ name }) => row[name] ?? null);
    const length = JSON.stringify(cells).length + 1;
    if (length > room) {
      parts.push([]);
      room = CHARACTERS_IN_PART;
    }
    parts.at(-1)?.push(cells);
    room -= length;
  }
  const ids: string[] = [];
  for (const part of parts) ids.push((await post<{ part: string }>("rows", {}, part)).part);
  return ids;
}

/** The rows are sent once, and again only if the server has dropped them. */
export async function getOrder(table: TableData, filter: string, sort: string): Promise<RowOrder> {
  const columns = table.columns.map(({ name, unit }) => ({ name, unit }));
  const ask = async () => {
    const parts = sent.get(table.rows) ?? send(table);
    sent.set(table.rows, parts);
    try {
      return await post<RowOrder>("rows/order", {}, { columns, parts: await parts, filter, sort });
    } catch (thrown) {
      sent.delete(table.rows);
      throw thrown;
    }
  };
  return ask().catch((thrown) => (ApiError.from(thrown).outdated ? ask() : Promise.reject(thrown)));
}

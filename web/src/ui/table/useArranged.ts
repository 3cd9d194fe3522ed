import { useMemo, useRef } from "preact/hooks";
import { getOrder } from "../../api/rows";
import type { Row, TableData } from "../../api/tableData";
import { type Resource, useResource } from "../../api/useResource";
import { useSettled } from "../useSettled";
import { formatSort, type TableState } from "./state";

export interface Arranged {
  /** While `busy`, those shown before, if any. Null too after a failure. */
  rows: Row[] | null;
  notUnderstood: string[];
  busy: boolean;
  resource: Resource<unknown>;
}

let tablesSeen = 0;

/** Has the server sort and filter a table that the page holds. Keep `rows` memoised. */
export function useArranged(
  table: TableData,
  state: Pick<TableState, "filter" | "sort">,
): Arranged {
  const filter = useSettled(state.filter);
  // A link may name a column that this table lacks.
  const isKnown = table.columns.some(({ name }) => name === state.sort?.column);
  const sort = state.sort && isKnown ? formatSort(state.sort) : "";
  const isPlain = filter.trim() === "" && sort === "";
  const serial = useMemo(() => ++tablesSeen, [table.rows]);
  const key = JSON.stringify([serial, filter, sort]);

  const resource = useResource(async () => {
    if (isPlain) return null;
    const order = await getOrder(table, filter, sort);
    const rows = order.rows.map((index) => table.rows[index] as Row);
    return { key, serial, rows, notUnderstood: order.not_understood };
  }, key);

  const plain = { key, serial, rows: table.rows, notUnderstood: [] };
  const latest = useRef<typeof resource.data>(null);
  if (isPlain || resource.data?.key === key) latest.current = isPlain ? plain : resource.data;
  const isCurrent = latest.current?.key === key;
  const error = isCurrent ? null : resource.error;
  const shown = latest.current?.serial === serial && !error ? latest.current : null;
  return {
    rows: shown?.rows ?? null,
    notUnderstood: shown?.notUnderstood ?? [],
    busy: filter !== state.filter || (!isCurrent && !error),
    resource: { ...resource, error },
  };
}

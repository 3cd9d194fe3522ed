import { useMemo, useState } from "preact/hooks";
import type { Row } from "../api/tableData";
import { filterRows, sortRows } from "./table/arrange";
import { type Format, saveText, toCsv, toJson } from "./table/download";
import { PLAIN_TABLE, type TableState } from "./table/state";
import { type FrameProps, TableFrame } from "./table/TableFrame";

export { PLAIN_TABLE, parseTableState, type TableState, tableStateParams } from "./table/state";

interface Props extends FrameProps {
  rows: Row[];
  /** Give both to keep the state in the URL, with `parseTableState` and `tableStateParams`. */
  state?: TableState;
  onState?(state: TableState): void;
}

/** Sorts, filters and downloads rows that the page holds. Keep `columns` and `rows` memoised. */
export function DataTable({ rows, state: given, onState, ...frame }: Props) {
  const [own, setOwn] = useState(PLAIN_TABLE);
  const state = given ?? own;
  const { label, columns } = frame;
  const sorted = useMemo(
    () => sortRows(rows, state.sort),
    [rows, state.sort?.column, state.sort?.descending],
  );
  const passed = useMemo(
    () => filterRows(sorted, columns, state.filter),
    [sorted, columns, state.filter],
  );
  const download = (format: Format) =>
    saveText((format === "csv" ? toCsv : toJson)({ columns, rows: passed }), `${label}.${format}`);
  return (
    <TableFrame
      {...frame}
      source={{ count: passed.length, at: (index) => passed[index], sample: rows }}
      total={rows.length}
      state={state}
      onState={onState ?? setOwn}
      onDownload={download}
    />
  );
}

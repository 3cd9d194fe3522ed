import { useMemo } from "preact/hooks";
import type { Row } from "../api/tableData";
import { filterRows, sortRows } from "./table/arrange";
import { type Format, saveText, toCsv, toJson } from "./table/download";
import type { TableState } from "./table/state";
import { type FrameProps, TableFrame } from "./table/TableFrame";

interface Props extends FrameProps {
  rows: Row[];
  state: TableState;
  onState(state: TableState): void;
}

/** Sorts, filters and downloads rows that the page holds. Keep `columns` and `rows` memoised. */
export function DataTable({ rows, state, onState, ...frame }: Props) {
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
      onState={onState}
      onDownload={download}
    />
  );
}

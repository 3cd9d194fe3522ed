import type { Row } from "../api/tableData";
import { Failure } from "../tables/Failure";
import { type Format, saveText, toCsv, toJson } from "./table/download";
import type { TableState } from "./table/state";
import { type FrameProps, TableFrame } from "./table/TableFrame";
import { useArranged } from "./table/useArranged";

interface Props extends FrameProps {
  rows: Row[];
  state: TableState;
  onState(state: TableState): void;
}

/** Shows and downloads rows that the page holds. Keep `columns` and `rows` memoised. */
export function DataTable({ rows, state, onState, ...frame }: Props) {
  const { label, columns } = frame;
  const { rows: passed, notUnderstood, busy, resource } = useArranged({ columns, rows }, state);
  const download = (format: Format) =>
    passed &&
    saveText((format === "csv" ? toCsv : toJson)({ columns, rows: passed }), `${label}.${format}`);
  return (
    <>
      <Failure resource={resource} />
      <TableFrame
        {...frame}
        source={{ count: (passed ?? rows).length, at: (index) => passed?.[index], sample: rows }}
        total={rows.length}
        notUnderstood={notUnderstood}
        busy={busy}
        state={state}
        onState={onState}
        onDownload={passed && download}
      />
    </>
  );
}

import type { QueryResult } from "../api/query";
import type { Row } from "../api/tableData";
import { rangeAround, timelineLink } from "../timeline/link";
import { DataTable } from "../ui/DataTable";
import { countOf } from "../ui/format";
import { Problems } from "../ui/Problems";
import { numberIn, textIn } from "../ui/table/cells";
import type { TableState } from "../ui/table/state";

interface Props {
  session: string;
  result: QueryResult;
  state: TableState;
  onState(state: TableState): void;
}

/** A row leads to the timeline if it keeps the usual names of its columns. */
function linkOf(session: string, row: Row, column: string): string | null {
  const start = numberIn(row, "start_ms");
  const name = textIn(row, "name") ?? textIn(row, "op");
  const isTimed = start !== null && column === "start_ms";
  if (!isTimed && !(column === "op" && name)) return null;
  const end = numberIn(row, "end_ms");
  const length = (numberIn(row, "duration_us") ?? 1000) / 1000;
  const range = start === null ? null : rangeAround(start, end === null ? length : end - start);
  return timelineLink(session, { range, host: textIn(row, "host"), name });
}

export function Result({ session, result, state, onState }: Props) {
  const { columns, rows, cut, notes, problems } = result;
  return (
    <>
      <Problems problems={problems} />
      {cut && (
        <p class="sql-message sql-cut" role="status">
          <strong>The result is cut</strong> after {countOf(rows.length, "row")}. Sorting, filtering
          and downloads see only those. Narrow the query, or run it with{" "}
          <code>fleetprof query</code>, which has no limit.
        </p>
      )}
      {rows.length === 0 ? (
        <p class="muted">The query gave no rows.</p>
      ) : (
        <DataTable
          label="Result"
          columns={columns}
          rows={rows}
          state={state}
          onState={onState}
          linkOf={(row, column) => linkOf(session, row, column.name)}
        />
      )}
      {notes.map((note) => (
        <p key={note} class="muted">
          {note}
        </p>
      ))}
    </>
  );
}

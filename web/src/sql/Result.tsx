import type { QueryResult } from "../api/query";
import { DataTable } from "../ui/DataTable";
import { countOf } from "../ui/format";
import { Problems } from "../ui/Problems";
import type { TableState } from "../ui/table/state";
import { linkOf } from "./links";

interface Props {
  session: string;
  result: QueryResult;
  state: TableState;
  onState(state: TableState): void;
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

import type { Diff, DiffTable } from "../api/diff";
import type { Column, Row } from "../api/tableData";
import { useParams } from "../app/history";
import { timelineLink } from "../timeline/link";
import { DataTable } from "../ui/DataTable";
import { numberIn, textIn } from "../ui/table/cells";
import { parseTableState, tableStateChanges } from "../ui/table/state";
import { signedMs, verdictClass } from "./verdict";

export function ChangeTables({ diff }: { diff: Diff }) {
  const [params, update] = useParams();
  const perStep = diff.per === "step";
  const tables: [DiffTable, string, string][] = [
    ["stragglers", "Stragglers", ""],
    ["ops", "Ops", perStep ? "self time a step, on one device" : "self time a request"],
    ["spans", "Host spans", perStep ? "self time a step, on one host" : "self time a request"],
  ];
  return (
    <>
      {tables.map(
        ([name, title, meaning]) =>
          diff[name].length > 0 && (
            <DataTable
              key={name}
              label={name}
              columns={diff.columns[name]}
              rows={diff[name]}
              mostRows={12}
              state={parseTableState(params, `${name}_`)}
              onState={(state) => update(tableStateChanges(state, `${name}_`))}
              linkOf={(row, column) => eventsOf(diff, row, column)}
              renderCell={renderCell}
            >
              <h2>{title}</h2>
              <span class="muted clipped">{meaning}</span>
            </DataTable>
          ),
      )}
    </>
  );
}

/** A name or a time leads to its events, in the session that it is about. */
function eventsOf(diff: Diff, row: Row, { name: column }: Column): string | null {
  const [, prefix] = /^([ab])_(op|ms|lost_ms)$/.exec(column) ?? [];
  if (prefix !== "a" && prefix !== "b") return null;
  // Ops have links on their names; spans and stragglers have one name, so on their times.
  if (!row[column] || (column.endsWith("ms") && "a_op" in row)) return null;
  const span = textIn(row, "span");
  const name = textIn(row, `${prefix}_op`) ?? (row.place === "python" ? `$${span}` : span);
  return timelineLink(diff[prefix].session, { name, host: textIn(row, "host") });
}

function renderCell(row: Row, { name }: Column) {
  if (name !== "verdict" && name !== "change_ms") return undefined;
  const text = name === "verdict" ? textIn(row, name) : signedMs(numberIn(row, name) ?? 0);
  return <span class={verdictClass(row.verdict)}>{text}</span>;
}

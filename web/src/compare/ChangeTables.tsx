import type { Diff, DiffTable } from "../api/diff";
import type { Column, Row } from "../api/tableData";
import { useParams } from "../app/history";
import { DataTable } from "../ui/DataTable";
import { numberIn, textIn } from "../ui/table/cells";
import { parseTableState, tableStateChanges } from "../ui/table/state";
import { linkOf } from "./links";
import { signedMs, verdictClass } from "./verdict";

const ROOM_FOR_NO_LAYER = { layer: 120 };

export function ChangeTables({ diff }: { diff: Diff }) {
  const [params, update] = useParams();
  const perStep = diff.per === "step";
  const selfTime = (where: string) =>
    perStep ? `self time a step, on one ${where}` : "self time a request";
  const tables: [DiffTable, string, string][] = [
    ["layers", "Layers", `${selfTime("device")}, without sublayers`],
    ["stragglers", "Stragglers", ""],
    ["ops", "Ops", selfTime("device")],
    ["spans", "Host spans", selfTime("host")],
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
              linkOf={(row, column) => linkOf(diff, name, row, column.name)}
              renderCell={renderCell}
              extraWidths={ROOM_FOR_NO_LAYER}
            >
              <h2>{title}</h2>
              <span class="muted clipped">{meaning}</span>
            </DataTable>
          ),
      )}
    </>
  );
}

function renderCell(row: Row, { name }: Column) {
  if (name === "layer" && row.layer === null) return <span class="muted">(outside any layer)</span>;
  if (name !== "verdict" && name !== "change_ms") return undefined;
  const text = name === "verdict" ? textIn(row, name) : signedMs(numberIn(row, name) ?? 0);
  return <span class={verdictClass(row.verdict)}>{text}</span>;
}

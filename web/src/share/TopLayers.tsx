import { useState } from "preact/hooks";
import type { Row } from "../api/tableData";
import { Flame } from "../tables/pictures/FlameGraph";
import { formatShare } from "../ui/format";
import { formatCell, numberIn, textIn } from "../ui/table/cells";
import type { Layers } from "./data";

const LAYERS_LISTED = 10;

const timeIn = (row: Row, column: string) => numberIn(row, column) ?? 0;

export function TopLayers({ layers: { rows, notes } }: { layers: Layers }) {
  const [zoom, setZoom] = useState<string | null>(null);
  if (rows.length === 0) return null;
  // A root is a pass, and holds the ops outside any layer.
  const top = rows
    .filter((row) => row.parent !== null && timeIn(row, "self_us") > 0)
    .sort((a, b) => timeIn(b, "self_us") - timeIn(a, "self_us"))
    .slice(0, LAYERS_LISTED);
  return (
    <section aria-label="Top layers">
      <header class="section-head">
        <h2>Top layers</h2>
        <span class="muted">
          {rows.length > 1 && "as wide as their ops’ time on all devices; click one to zoom"}
        </span>
      </header>
      {rows.length > 1 && <Flame rows={rows} zoom={zoom} onZoom={setZoom} />}
      {top.length > 0 && (
        <table aria-label="Top layers">
          <thead>
            <tr>
              <th class="stretch">Layer, by its time outside its sublayers</th>
              <th>Pass</th>
              <th class="number">Self time</th>
              <th class="number minor" colSpan={2}>
                With sublayers
              </th>
            </tr>
          </thead>
          <tbody>
            {top.map((row) => (
              <tr key={row.id}>
                <th scope="row" class="note">
                  <code>{textIn(row, "layer")}</code>
                </th>
                <td>{textIn(row, "pass")}</td>
                <td class="number">{formatCell(timeIn(row, "self_us"), "microseconds")}</td>
                <td class="number minor">{formatCell(timeIn(row, "total_us"), "microseconds")}</td>
                <td class="number minor">{formatShare(numberIn(row, "share") ?? 0)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {notes.map((note) => (
        <p key={note} class="muted">
          {note}
        </p>
      ))}
    </section>
  );
}

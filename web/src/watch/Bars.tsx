import type { Scale } from "../tables/pictures/scale";
import type { Category } from "../ui/Swatch";
import { barOf, type Column } from "./columns";

const CAP = 4;

interface Props {
  columns: Column[];
  y: Scale;
}

const box = ({ left, right }: Column, top: number, bottom: number) =>
  `M${left},${top}H${right}V${bottom}H${left}z`;

/** A level for each column, broken where there is no column or no value. */
function lineOf(columns: Column[], key: "step_ms" | "usual_ms", heightOf: (ms: number) => number) {
  let path = "";
  let end: number | null = null;
  for (const { left, right, window } of columns) {
    const ms = window[key];
    if (ms === null) continue;
    path += `${left === end ? "V" : `M${left},`}${heightOf(ms)}H${right}`;
    end = right;
  }
  return path;
}

/** The shade of troubles, the bars, and the usual step time: a path each, however many windows. */
export function Bars({ columns, y }: Props) {
  const heightOf = (ms: number) => Math.max(Math.round(y.at(ms)), y.end);
  const parts = new Map<Category, string>();
  let [shade, caps] = ["", ""];
  for (const column of columns) {
    const { step_ms } = column.window;
    if (column.isTroubled) shade += box(column, y.end, y.start);
    let below = 0;
    for (const { category, ms } of barOf(column.window)) {
      const part = box(column, heightOf(below + ms), heightOf(below));
      parts.set(category, (parts.get(category) ?? "") + part);
      below += ms;
    }
    if (step_ms !== null && y.at(step_ms) < y.end) caps += box(column, y.end, y.end + CAP);
  }
  return (
    <g>
      <path class="trouble" d={shade} />
      <path class="outline" d={lineOf(columns, "step_ms", heightOf)} />
      {[...parts].map(([category, path]) => (
        <path key={category} class="part" style={{ fill: `var(--${category})` }} d={path} />
      ))}
      <path class="cap" d={caps} />
      <path class="usual" d={lineOf(columns, "usual_ms", heightOf)} />
    </g>
  );
}

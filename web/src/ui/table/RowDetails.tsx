import { useEffect, useRef } from "preact/hooks";
import type { Column, Row } from "../../api/tableData";
import { formatCell } from "./cells";
import type { RowHooks } from "./hooks";

const LONG = 48;

interface Props {
  columns: Column[];
  row: Row;
  place: number | null;
  hooks: RowHooks;
  onClose(): void;
}

/** Every value of a row, with all its digits and all its text. */
export function RowDetails({ columns, row, place, hooks, onClose }: Props) {
  const panel = useRef<HTMLElement>(null);
  // The panel must not cover the row that it describes.
  useEffect(() => {
    const line = panel.current?.parentElement?.querySelector("tr[aria-current]");
    if (!panel.current || !line) return;
    scrollBy(
      0,
      Math.max(0, line.getBoundingClientRect().bottom - panel.current.getBoundingClientRect().top),
    );
  }, [place]);
  const isLong = ({ name }: Column) => String(row[name]).length > LONG;
  const pair = (column: Column) => (
    <div key={column.name}>
      <dt title={column.meaning}>{column.name}</dt>
      <Value column={column} row={row} href={hooks.linkOf?.(row, column)} />
    </div>
  );
  return (
    <section class="row-details" aria-label="Row" ref={panel}>
      <header>
        {hooks.actionsOf?.(row)}
        <button type="button" onClick={onClose}>
          Close
        </button>
      </header>
      <div class="row-values">
        <dl class="row-short">{columns.filter((column) => !isLong(column)).map(pair)}</dl>
        <dl class="row-long">{columns.filter(isLong).map(pair)}</dl>
      </div>
    </section>
  );
}

function Value({ column, row, href }: { column: Column; row: Row; href?: string | null }) {
  const cell = row[column.name];
  const text = formatCell(cell, column.unit);
  const isRounded =
    typeof cell === "number" && Number.parseFloat(text.replaceAll(",", "")) !== cell;
  return (
    <dd>
      {href ? <a href={href}>{text}</a> : text}
      {isRounded && <span class="muted"> {cell}</span>}
    </dd>
  );
}

// Cells read as they do in the command's text output.
import type { Cell, Column, Row, Unit } from "../../api/tableData";
import { formatBytes, formatCount, formatMs } from "../format";

/** The characters that stay when long text is cut. `.text-start` leaves a digit's room for each. */
export const KEPT_AT_END = 14;

export function isText({ unit }: Column): boolean {
  return unit === "text" || unit === "long_text";
}

export function numberIn(row: Row, column: string): number | null {
  const cell = row[column];
  return typeof cell === "number" ? cell : null;
}

export function textIn(row: Row, column: string): string | null {
  const cell = row[column];
  return typeof cell === "string" ? cell : null;
}

export function formatCell(cell: Cell | undefined, unit: Unit): string {
  if (cell === null || cell === undefined) return "–";
  if (typeof cell === "boolean") return cell ? "yes" : "no";
  if (typeof cell === "string") return cell;
  switch (unit) {
    case "share":
      return `${(100 * cell).toFixed(1)}%`;
    case "milliseconds":
      return formatMs(cell);
    case "microseconds":
      return formatMs(cell / 1000);
    case "large_count":
      return rounded(cell);
    case "bytes":
      return (cell < 0 ? "-" : "") + formatBytes(Math.round(Math.abs(cell)));
    case "count":
      return Number.isInteger(cell) ? formatCount(cell) : decimal(cell);
    case "decimal":
      return decimal(cell);
    default:
      return Number.isInteger(cell) ? String(cell) : decimal(cell);
  }
}

const MOMENT = new Intl.NumberFormat("en-US", {
  minimumFractionDigits: 3,
  maximumFractionDigits: 3,
});

/** As `formatCell`, but a moment has the digits that tell it from the next row's. */
export function cellText(row: Row | undefined, { name, unit }: Column): string {
  const cell = row?.[name];
  const isMoment =
    typeof cell === "number" && unit === "milliseconds" && /^(start|end)_ms$/.test(name);
  return isMoment ? `${MOMENT.format(cell)} ms` : formatCell(cell, unit);
}

function threeDigits(value: number): string {
  return String(Number(value.toPrecision(3)));
}

function decimal(value: number): string {
  return Math.abs(value) < 99.95 ? threeDigits(value) : formatCount(Math.round(value));
}

function rounded(count: number): string {
  let value = count;
  for (const prefix of ["", " k", " M", " G", " T", " P"]) {
    if (Math.abs(value) < 999.5) return threeDigits(value) + prefix;
    value /= 1000;
  }
  return `${threeDigits(value)} E`;
}

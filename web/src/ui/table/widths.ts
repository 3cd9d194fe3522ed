// Columns get fixed widths, so that they stay put while rows scroll through them.
import type { Column, Row } from "../../api/tableData";
import { cellText, isText, KEPT_AT_END } from "./cells";

const PADDING = 18;
const SORT_MARK = 6;
const SAMPLED_NUMBERS = 500;
const LONGEST_MEASURED = 200;
const NARROWEST = { text: 110, long_text: 180 };

let ruler: CanvasRenderingContext2D | null = null;

function textWidth(text: string): number {
  ruler ??= document.createElement("canvas").getContext("2d");
  if (!ruler) return 7 * text.length;
  ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text.slice(0, LONGEST_MEASURED).replace(/\d/g, "0")).width;
}

function longestRow(column: Column, rows: Row[]): Row | undefined {
  const stride = isText(column) ? 1 : Math.ceil(rows.length / SAMPLED_NUMBERS);
  let [longest, length] = [rows[0], 0];
  for (let index = 0; index < rows.length; index += stride) {
    const text = cellText(rows[index], column);
    if (text.length > length) [longest, length] = [rows[index], text.length];
  }
  return longest;
}

/** The few rows that decide the widths. */
export function widestRows(columns: Column[], rows: Row[]): Row[] {
  return columns.map((column) => longestRow(column, rows)).filter((row) => row !== undefined);
}

export interface Need {
  least: number;
  most: number;
}

/** `extra` is room for what a caller draws beside the text. */
export function needOf(column: Column, rows: Row[], extra = 0): Need {
  const heading = textWidth(column.name) + SORT_MARK + PADDING;
  const longest = cellText(longestRow(column, rows), column);
  const withRoomForEnd =
    column.unit === "long_text" ? longest.slice(0, -KEPT_AT_END).padEnd(longest.length, "0") : "";
  // The longest text is not always the widest.
  const cells = 1.06 * Math.max(textWidth(longest), textWidth(withRoomForEnd)) + PADDING + extra;
  const most = Math.ceil(Math.max(heading, cells, column.unit === "share" ? 72 : 48));
  if (!isText(column)) return { least: most, most };
  const narrowest = NARROWEST[column.unit === "text" ? "text" : "long_text"] + extra;
  return { least: Math.ceil(Math.min(most, Math.max(heading, narrowest))), most };
}

/** Where room is short the widest text gives way first. The sum may still exceed `room`. */
export function fitWidths(needs: Need[], room: number): number[] {
  const under = (cap: number) =>
    needs.map(({ least, most }) => Math.max(least, Math.min(most, cap)));
  let [fitting, tooWide] = [0, Math.ceil(room) + 1];
  while (tooWide - fitting > 1) {
    const cap = (fitting + tooWide) >> 1;
    if (under(cap).reduce((sum, width) => sum + width, 0) <= room) fitting = cap;
    else tooWide = cap;
  }
  return under(fitting);
}

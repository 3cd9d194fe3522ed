// A place in a picture of rows and columns, and how keys move it.
import type { Span } from "../api/overview";

export interface Cell {
  row: number;
  column: number;
}

export interface Size {
  rows: number;
  columns: number;
}

/** Of indexes. */
export interface Block {
  rows: Span;
  columns: Span;
}

const clamp = (index: number, count: number) => Math.max(0, Math.min(index, count - 1));

export function inside({ row, column }: Cell, { rows, columns }: Size): Cell {
  return { row: clamp(row, rows), column: clamp(column, columns) };
}

export function blockBetween(a: Cell, b: Cell): Block {
  const span = (x: number, y: number) => ({ first: Math.min(x, y), last: Math.max(x, y) });
  return { rows: span(a.row, b.row), columns: span(a.column, b.column) };
}

/** About a quarter of the picture each way. */
export function blockAround({ row, column }: Cell, size: Size): Block {
  const corner = (sign: number) =>
    inside(
      {
        row: row + sign * Math.ceil(size.rows / 8),
        column: column + sign * Math.ceil(size.columns / 8),
      },
      size,
    );
  return blockBetween(corner(-1), corner(1));
}

const MOVES: Record<string, [rows: number, columns: number]> = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  Home: [0, -1e9],
  End: [0, 1e9],
};

/** Null if the key is not one that moves. */
export function moved(from: Cell, key: string, stride: number, size: Size): Cell | null {
  const move = MOVES[key];
  if (!move) return null;
  return inside({ row: from.row + stride * move[0], column: from.column + stride * move[1] }, size);
}

/** What a run of `spans` covers, as the API and the URL write it. */
export function joinSpans(spans: Span[], { first, last }: Span): string {
  return `${spans[first]?.first}-${spans[last]?.last}`;
}

// What is where on the canvas: the ruler, the pinned rows, and under them the rows that scroll.

import {
  type Band,
  type Block,
  blocksBetween,
  heightOf,
  type Locate,
  locatorOf,
  ROW_HEIGHT,
  type Row,
  rowsBetween,
} from "./layout";

export const RULER_HEIGHT = 24;
export const LABEL_WIDTH = 220;
/** Rows this near the screen are loaded too, so that a short scroll shows no blank. */
const OVERSCAN = 4 * ROW_HEIGHT;
const MOST_PINNED_SHARE = 0.6;

/** A list of blocks, with a way to find lanes in it. */
export interface Sheet {
  blocks: Block[];
  locate: Locate;
}

export function sheetOf(blocks: Block[]): Sheet {
  return { blocks, locate: locatorOf(blocks) };
}

/** The part of the canvas, from `top` to `bottom`, that shows a sheet. */
export interface Pane {
  sheet: Sheet;
  top: number;
  bottom: number;
  /** Add it to a place in the sheet to get its place on the canvas. */
  offset: number;
  blocks: Block[];
  rows: Row[];
}

export type Screen = [pinned: Pane, scrolled: Pane];

export function pinnedHeightOf(pinned: Sheet, height: number): number {
  const room = Math.floor((height * MOST_PINNED_SHARE) / ROW_HEIGHT) * ROW_HEIGHT;
  return Math.min(heightOf(pinned.blocks), room);
}

export function screenOf(pinned: Sheet, main: Sheet, height: number, scrollTop: number): Screen {
  const divide = RULER_HEIGHT + pinnedHeightOf(pinned, height);
  return [
    paneOf(pinned, RULER_HEIGHT, divide, 0, 0),
    paneOf(main, divide, Math.max(height, divide), scrollTop, OVERSCAN),
  ];
}

function paneOf(sheet: Sheet, top: number, bottom: number, from: number, overscan: number): Pane {
  const until = from + bottom - top;
  return {
    sheet,
    top,
    bottom,
    offset: top - from,
    blocks: blocksBetween(sheet.blocks, from, until),
    rows: rowsBetween(sheet.blocks, from - overscan, until + overscan),
  };
}

function paneAt([pinned, scrolled]: Screen, y: number): Pane {
  return y < pinned.bottom && pinned.blocks.length > 0 ? pinned : scrolled;
}

export function rowAt(screen: Screen, y: number): Row | undefined {
  const { rows, offset } = paneAt(screen, y);
  if (y < RULER_HEIGHT) return undefined;
  return rows.find(({ top, height }) => y >= top + offset && y < top + offset + height);
}

/** The nearest one, where `y` is above or below them all. */
export function blockAt(screen: Screen, y: number): Block | undefined {
  const { blocks, offset } = paneAt(screen, y);
  return blocks.find(({ top, height }) => y < top + offset + height) ?? blocks.at(-1);
}

/** Where an arrow to the lane points: its row if that is in sight, else its pinned copy if any. */
export function bandOf([pinned, scrolled]: Screen, lane: Parameters<Locate>[0]): Band | null {
  const [own, copy] = [scrolled, pinned].map((pane) => {
    const band = pane.sheet.locate(lane);
    if (!band) return null;
    const top = band.top + pane.offset;
    return { top, height: band.height, inSight: top >= pane.top && top < pane.bottom };
  });
  return (!own?.inSight && copy?.inSight ? copy : own) ?? null;
}

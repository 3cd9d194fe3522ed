// Lays a tree of times out as an icicle: each frame lies under its parent, as wide as its time.
import type { Row } from "../../api/tableData";
import { numberIn } from "../../ui/table/cells";

export interface Frame {
  /** Null for the root, which stands for all rows. */
  row: Row | null;
  parent: Frame | null;
  children: Frame[];
  depth: number;
  /** In microseconds, from the root's left edge. */
  start: number;
  time: number;
}

/** The root, and then a frame for each row. A parent's row must come before its children's. */
export function framesOf(rows: Row[]): [Frame, ...Frame[]] {
  const root: Frame = { row: null, parent: null, children: [], depth: 0, start: 0, time: 0 };
  const byId = new Map<unknown, Frame>();
  for (const row of rows) {
    const parent = byId.get(row.parent) ?? root;
    const before = parent.children.at(-1);
    const start = before ? before.start + before.time : parent.start;
    const time = numberIn(row, "total_us") ?? 0;
    const frame = { row, parent, children: [], depth: parent.depth + 1, start, time };
    parent.children.push(frame);
    byId.set(row.id, frame);
    if (parent === root) root.time += time;
  }
  return [root, ...byId.values()];
}

export interface Box {
  frame: Frame;
  /** Shares of the picture's width. */
  left: number;
  width: number;
}

/** `zoomed` and its ancestors at full width, and its descendants of at least `leastWidth`. */
export function boxesOf(zoomed: Frame, leastWidth: number): Box[] {
  const boxes: Box[] = [];
  for (let frame: Frame | null = zoomed; frame; frame = frame.parent) {
    boxes.unshift({ frame, left: 0, width: 1 });
  }
  const addChildren = ({ children }: Frame) => {
    for (const frame of children) {
      const width = frame.time / zoomed.time;
      if (!(width >= leastWidth)) continue;
      boxes.push({ frame, left: (frame.start - zoomed.start) / zoomed.time, width });
      addChildren(frame);
    }
  };
  addChildren(zoomed);
  return boxes;
}

/** The drawn frame that an arrow key leads to. */
export function neighbourOf(boxes: Box[], from: Frame, key: string): Frame | undefined {
  const frames = boxes.map(({ frame }) => frame);
  const level = frames.filter(({ depth }) => depth === from.depth);
  const targets: Record<string, Frame | undefined> = {
    ArrowLeft: level[level.indexOf(from) - 1],
    ArrowRight: level[level.indexOf(from) + 1],
    ArrowUp: from.parent ?? undefined,
    ArrowDown: frames.find(({ parent }) => parent === from),
  };
  return targets[key];
}

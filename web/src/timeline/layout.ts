// Gives the outline's nodes their vertical places. Rows are made only for what is on the screen.

import type { Lane } from "../api/types";
import type { LaneSpan, OutlineNode } from "./outline";
import type { Level } from "./view";

export const ROW_HEIGHT = 17;
const HOST_HEIGHT = 22;

/** The rows of one node, without those of its children. */
export interface Block {
  node: OutlineNode;
  host: string;
  depth: number;
  /** Null if the node has nothing to unfold. */
  open: boolean | null;
  top: number;
  height: number;
}

export interface Row {
  /** Equal for rows that show the same lanes. */
  key: string;
  top: number;
  height: number;
  lanes: Lane[];
}

export interface Folding {
  level: Level;
  toggled: string[];
  /** Unfolded even where hosts are not. */
  host: string | null;
}

export function layOut(hosts: OutlineNode[], folding: Folding): Block[] {
  const toggled = new Set(folding.toggled);
  const blocks: Block[] = [];

  function place(node: OutlineNode, host: string, depth: number) {
    const lanes = node.lanes?.count ?? 1;
    const foldable = node.children.length > 0 || lanes > 1;
    const open = foldable ? startsOpen(node, folding) !== toggled.has(node.key) : null;
    const height = node.kind === "host" ? HOST_HEIGHT : ROW_HEIGHT * (open ? lanes : 1);
    blocks.push({ node, host, depth, open, top: heightOf(blocks), height });
    if (open) for (const child of node.children) place(child, host, depth + 1);
  }

  for (const host of hosts) place(host, host.label, 0);
  return blocks;
}

function startsOpen(node: OutlineNode, { level, host }: Folding): boolean {
  if (level === "hosts" && node.kind === "host") return node.label === host;
  return level === "lanes" || node.prominent;
}

export function heightOf(blocks: Block[]): number {
  const last = blocks.at(-1);
  return last ? last.top + last.height : 0;
}

export function blocksBetween(blocks: Block[], top: number, bottom: number): Block[] {
  const first = partitionPoint(blocks, (block) => block.top + block.height <= top);
  const end = partitionPoint(blocks, (block) => block.top < bottom);
  return blocks.slice(first, end);
}

export function rowsBetween(blocks: Block[], top: number, bottom: number): Row[] {
  return blocksBetween(blocks, top, bottom).flatMap((block) => {
    const { lanes, preview } = block.node;
    if (!block.open) return preview.length > 0 ? [rowOf(preview, block.top, block.height)] : [];
    if (!lanes) return [];
    const first = Math.max(0, Math.floor((top - block.top) / ROW_HEIGHT));
    const end = Math.min(lanes.count, Math.ceil((bottom - block.top) / ROW_HEIGHT));
    return Array.from({ length: end - first }, (_, index) => {
      const span = { track: lanes.track, first: lanes.first + first + index, count: 1 };
      return rowOf([span], block.top + (first + index) * ROW_HEIGHT, ROW_HEIGHT);
    });
  });
}

/** Where the row that shows a lane lies, or null if the lane is folded out of sight. */
export function placeOf(
  blocks: Block[],
  { track, lane }: Lane,
): Pick<Row, "top" | "height"> | null {
  const holds = (span: LaneSpan) =>
    span.track === track && lane >= span.first && lane < span.first + span.count;
  for (const { node, open, top, height } of blocks) {
    if (!open && node.preview.some(holds)) return { top, height };
    if (open && node.lanes && holds(node.lanes)) {
      return { top: top + (lane - node.lanes.first) * ROW_HEIGHT, height: ROW_HEIGHT };
    }
  }
  return null;
}

function rowOf(spans: LaneSpan[], top: number, height: number): Row {
  const key = spans.map(({ track, first, count }) => `${track}:${first}+${count}`).join();
  const lanes = spans.flatMap(({ track, first, count }) =>
    Array.from({ length: count }, (_, index) => ({ track, lane: first + index })),
  );
  return { key, top, height, lanes };
}

/** The index of the first item that fails `test`, given that all that pass come first. */
function partitionPoint<T>(items: T[], test: (item: T) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Gives the outline's nodes their vertical places. Rows are made only for what is on the screen.

import type { Counter } from "../api/timeline";
import { type LaneSpan, type OutlineNode, tracksUnder } from "./nodes";
import type { Level } from "./view";

export const ROW_HEIGHT = 17;
const HOST_HEIGHT = 22;
const COUNTER_HEIGHT = 2 * ROW_HEIGHT;

export interface Band {
  top: number;
  height: number;
}

/** The rows of one node, without those of its children. */
export interface Block extends Band {
  /** The node's, with a prefix if this is its pinned copy. */
  key: string;
  node: OutlineNode;
  host: string;
  depth: number;
  /** Null if the node has nothing to unfold. */
  open: boolean | null;
  pinned: boolean;
}

export interface Row extends Band {
  /** What it shows, as the API takes it. */
  spec: string;
  lanes: number;
  counter?: Counter;
}

export interface Folding {
  level: Level;
  toggled: string[];
  /** Unfolded even where hosts are not. */
  host: string | null;
}

const PIN_PREFIX = "pinned:";

/** Each root comes with the name of its host. */
export function layOut(roots: [OutlineNode, string][], folding: Folding, pinned = false): Block[] {
  const toggled = new Set(folding.toggled);
  const blocks: Block[] = [];

  function place(node: OutlineNode, host: string, depth: number) {
    const key = pinned ? PIN_PREFIX + node.key : node.key;
    const lanes = node.lanes?.count ?? 1;
    const foldable = node.children.length > 0 || lanes > 1 || node.kind === "more";
    // Pinned rows are for comparing, so they take one row each until they are unfolded.
    const opens = pinned && depth === 0 ? false : startsOpen(node, folding);
    const open = foldable ? opens !== toggled.has(key) : null;
    const fixed = node.kind === "host" ? HOST_HEIGHT : node.counter ? COUNTER_HEIGHT : null;
    const height = fixed ?? ROW_HEIGHT * (open ? lanes : 1);
    blocks.push({ key, node, host, depth, open, pinned, top: heightOf(blocks), height });
    if (open) for (const child of node.children) place(child, host, depth + 1);
  }

  for (const [node, host] of roots) place(node, host, 0);
  return blocks;
}

function startsOpen(node: OutlineNode, { level, host }: Folding): boolean {
  if (level === "hosts" && node.kind === "host") return node.label === host;
  return node.prominent || (level === "lanes" && node.kind !== "more");
}

/** The keys to have toggled so that all of these nodes are unfolded. */
export function unfolding(nodes: OutlineNode[], folding: Folding): string[] {
  const keys = new Set(nodes.map(({ key }) => key));
  const closed = nodes.filter((node) => !startsOpen(node, folding)).map(({ key }) => key);
  return [...folding.toggled.filter((key) => !keys.has(key)), ...closed];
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
  return blocksBetween(blocks, top, bottom).flatMap((block): Row[] => {
    const { lanes, preview, counter } = block.node;
    const { height } = block;
    if (counter) return [{ spec: String(counter.id), lanes: 1, counter, top: block.top, height }];
    if (!block.open) return preview.length > 0 ? [rowOf(preview, block.top, height)] : [];
    if (!lanes) return [];
    const first = Math.max(0, Math.floor((top - block.top) / ROW_HEIGHT));
    const end = Math.min(lanes.count, Math.ceil((bottom - block.top) / ROW_HEIGHT));
    return Array.from({ length: end - first }, (_, index) => {
      const span = { track: lanes.track, first: lanes.first + first + index, count: 1 };
      return rowOf([span], block.top + (first + index) * ROW_HEIGHT, ROW_HEIGHT);
    });
  });
}

/** The row that shows a lane or, if it is `hidden`, the folded one that stands for it. */
export type Locate = (lane: { track: number; lane: number }) => (Band & { hidden: boolean }) | null;

export function locatorOf(blocks: Block[]): Locate {
  let byTrack: Map<number, Block[]> | undefined;

  function index(): Map<number, Block[]> {
    const found = new Map<number, Block[]>();
    for (const block of blocks) {
      if (block.open && !block.node.track) continue;
      for (const { id } of tracksUnder(block.node))
        found.set(id, [...(found.get(id) ?? []), block]);
    }
    return found;
  }

  return ({ track, lane }) => {
    byTrack ??= index();
    const holds = (span: LaneSpan) =>
      span.track === track && lane >= span.first && lane < span.first + span.count;
    for (const { node, open, top, height } of byTrack.get(track) ?? []) {
      if (!open) return { top, height, hidden: !node.preview.some(holds) };
      if (node.lanes && holds(node.lanes)) {
        const laneTop = top + (lane - node.lanes.first) * ROW_HEIGHT;
        return { top: laneTop, height: ROW_HEIGHT, hidden: false };
      }
    }
    return null;
  };
}

function rowOf(spans: LaneSpan[], top: number, height: number): Row {
  const parts = spans.map(({ track, first, count }) =>
    count > 1 ? `${track}:${first}-${first + count - 1}` : `${track}:${first}`,
  );
  const lanes = spans.reduce((sum, { count }) => sum + count, 0);
  return { spec: parts.join(";"), lanes, top, height };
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

// The nodes of the outline, each of which can fold into a single row.

import type { Counter, Track } from "../api/timeline";
import { countOf, formatBytes, formatCount } from "../ui/format";
import { formatCell } from "../ui/table/cells";

/** A track's lanes beyond these get a node of their own, so that a deep stack hides no host. */
const SHALLOW_LANES = 7;
/** Bounds what one folded row costs to load. */
export const MOST_LANES_IN_A_ROW = 32;

export interface LaneSpan {
  track: number;
  first: number;
  count: number;
}

export interface OutlineNode {
  /** Made of names, so that it holds across versions of the session. */
  key: string;
  /** "more" stands for a large host's derived rows, which are made when it is unfolded. */
  kind: "host" | "plane" | "group" | "track" | "depths" | "counter" | "more";
  label: string;
  note: string;
  description: string;
  /** Whether it is unfolded in the default layout. */
  prominent: boolean;
  /** Unfolded, the node has a row for each of these, and then its children. */
  lanes: LaneSpan | null;
  children: OutlineNode[];
  /** Folded, it has one row, with these laid over each other. */
  preview: LaneSpan[];
  track?: Track;
  counter?: Counter;
}

type NodeParts = Pick<OutlineNode, "key" | "kind" | "label"> & Partial<OutlineNode>;

export function nodeOf(parts: NodeParts): OutlineNode {
  const plain = { note: "", prominent: true, lanes: null, children: [], preview: [] };
  return { ...plain, description: parts.label, ...parts };
}

export function trackNode(track: Track, prominent: boolean): OutlineNode {
  const deep = track.lanes > SHALLOW_LANES + 1;
  const content = track.derived
    ? `${countOf(track.events, "span")} derived from the trace`
    : countOf(track.events, "event");
  return nodeOf({
    key: track.key,
    kind: "track",
    label: track.name,
    description: `${track.name}, ${content}`,
    prominent,
    lanes: { track: track.id, first: 0, count: deep ? SHALLOW_LANES : track.lanes },
    children: deep ? [depthsNode(track)] : [],
    preview: [previewFrom(track, 0)],
    track,
  });
}

function depthsNode(track: Track): OutlineNode {
  const count = track.lanes - SHALLOW_LANES;
  return nodeOf({
    key: `${track.key}/deeper`,
    kind: "depths",
    label: `${formatCount(count)} deeper lanes`,
    description: `The deeper lanes of ${track.name}`,
    prominent: false,
    lanes: { track: track.id, first: SHALLOW_LANES, count },
    preview: [previewFrom(track, SHALLOW_LANES)],
    track,
  });
}

function previewFrom(track: Track, first: number): LaneSpan {
  return { track: track.id, first, count: Math.min(track.lanes - first, MOST_LANES_IN_A_ROW) };
}

/** The first lanes of the tracks, shared out so that a deep one leaves room for the others. */
export function previewOf(tracks: Track[]): LaneSpan[] {
  const spans = tracks
    .slice(0, MOST_LANES_IN_A_ROW / 2)
    .map(({ id, lanes }) => ({ track: id, first: 0, count: 0, lanes }));
  let room = MOST_LANES_IN_A_ROW;
  for (let depth = 0; depth < MOST_LANES_IN_A_ROW; depth++) {
    for (const span of spans) if (depth < span.lanes && room-- > 0) span.count++;
  }
  return spans.map(({ lanes: _, ...span }) => span);
}

/** Such as "GPU:0". It is empty for a host's own threads. */
export function shortPlane(plane: string | null | undefined): string {
  return plane?.replace(/^\/host:.*|^\/device:/, "") ?? "";
}

export function formatReading(counter: Counter, value: number): string {
  return counter.bytes ? formatBytes(value) : formatCell(value, "large_count");
}

export function counterNode(counter: Counter): OutlineNode {
  const label = counter.bytes ? `Memory: ${counter.name}` : counter.name;
  return nodeOf({
    key: counter.key,
    kind: "counter",
    label,
    note: `peak ${formatReading(counter, counter.most)}`,
    description: `${label}, ${countOf(counter.readings, "reading")}`,
    counter,
  });
}

/** The tracks of the node and of all below it. */
export function tracksUnder(node: OutlineNode): Track[] {
  return node.track ? [node.track] : node.children.flatMap(tracksUnder);
}

/** The node of that key, after those above it. Empty if there is none. */
export function pathTo(hosts: OutlineNode[], key: string): OutlineNode[] {
  function search(nodes: OutlineNode[]): OutlineNode[] {
    for (const node of nodes) {
      const below = node.key === key ? [] : search(node.children);
      if (node.key === key || below.length > 0) return [node, ...below];
    }
    return [];
  }
  return search(hosts.filter((host) => isKeyOf(host.key, key)));
}

export function isKeyOf(host: string, key: string): boolean {
  return key === host || key.startsWith(`${host}:`);
}

// Arranges a session's tracks as a tree whose every node can fold into a single row.

import type { Host, Plane, Track } from "../api/types";
import { countOf, formatCount, formatMs } from "../ui/format";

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
  kind: "host" | "plane" | "pool" | "track" | "depths";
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
}

export interface Outline {
  hosts: OutlineNode[];
  trackIds: Map<string, number>;
  trackKeys: Map<number, string>;
}

export function buildOutline(hosts: Host[]): Outline {
  const trackKeys = new Map<number, string>();
  const nodes = hosts.map((host) => hostNode(host, trackKeys));
  const trackIds = new Map([...trackKeys].map(([id, key]) => [key, id]));
  return { hosts: nodes, trackIds, trackKeys };
}

function hostNode(host: Host, trackKeys: Map<number, string>): OutlineNode {
  const keyOf = keysUnder(host.name);
  const planes = host.planes.map((plane) => planeNode(plane, keyOf(plane.name), trackKeys));
  const [first] = planes;
  const offset = host.clock_offset_ms;
  return {
    key: host.name,
    kind: "host",
    label: host.name,
    note: first ? "" : "no events",
    description: offset ? `${host.name}, shifted by ${formatMs(-offset)}` : host.name,
    prominent: true,
    lanes: null,
    // A heading for the only plane would spend a row on nothing.
    children: first && planes.length === 1 ? first.children : planes,
    preview: first?.preview ?? [],
  };
}

function planeNode(plane: Plane, key: string, trackKeys: Map<number, string>): OutlineNode {
  const keyOf = keysUnder(key);
  const nodeOf = (track: Track, prominent: boolean) => {
    const node = trackNode(track, keyOf(track.name), prominent);
    trackKeys.set(track.id, node.key);
    return node;
  };

  // On a host the first thread runs the steps, and most of the others belong to pools.
  const apart = plane.name.startsWith("/device:") ? plane.tracks.length : 1;
  const children = plane.tracks.slice(0, apart).map((track) => nodeOf(track, true));
  for (const { name, tracks } of poolsOf(plane.tracks.slice(apart))) {
    const members = tracks.map((track) => nodeOf(track, tracks.length > 1));
    children.push(...(members.length > 1 ? [poolNode(name, keyOf(`${name}*`), members)] : members));
  }
  return {
    key,
    kind: "plane",
    label: plane.name,
    note: "",
    description: `${plane.name}, ${countOf(plane.tracks.length, "track")}`,
    prominent: true,
    lanes: null,
    children,
    preview: children[0]?.preview ?? [],
  };
}

function poolNode(name: string, key: string, threads: OutlineNode[]): OutlineNode {
  return {
    key,
    kind: "pool",
    label: name,
    note: `×${threads.length}`,
    description: `${countOf(threads.length, "thread")} named ${name}`,
    prominent: false,
    lanes: null,
    children: threads,
    preview: threads.flatMap(({ preview }) => preview),
  };
}

function trackNode(track: Track, key: string, prominent: boolean): OutlineNode {
  const deep = track.lanes > SHALLOW_LANES + 1;
  return {
    key,
    kind: "track",
    label: track.name,
    note: "",
    description: `${track.name}, ${countOf(track.events, "event")}`,
    prominent,
    lanes: { track: track.id, first: 0, count: deep ? SHALLOW_LANES : track.lanes },
    children: deep ? [depthsNode(track, key)] : [],
    preview: [previewFrom(track, 0)],
  };
}

function depthsNode(track: Track, trackKey: string): OutlineNode {
  const count = track.lanes - SHALLOW_LANES;
  return {
    key: `${trackKey}/deeper`,
    kind: "depths",
    label: `${formatCount(count)} deeper lanes`,
    note: "",
    description: `The deeper lanes of ${track.name}`,
    prominent: false,
    lanes: { track: track.id, first: SHALLOW_LANES, count },
    children: [],
    preview: [previewFrom(track, SHALLOW_LANES)],
  };
}

function previewFrom(track: Track, first: number): LaneSpan {
  return { track: track.id, first, count: Math.min(track.lanes - first, MOST_LANES_IN_A_ROW) };
}

interface Pool {
  name: string;
  tracks: Track[];
  lanes: number;
}

/** Groups threads that differ only in their id. A pool too large for one row is split. */
function poolsOf(tracks: Track[]): Pool[] {
  const byName = new Map<string, Pool[]>();
  for (const track of tracks) {
    const name = track.name.replace(/\/-?\d+$/, "");
    const pools = byName.get(name) ?? [];
    byName.set(name, pools);
    const last = pools.at(-1);
    if (last && last.lanes + track.lanes <= MOST_LANES_IN_A_ROW) {
      last.tracks.push(track);
      last.lanes += track.lanes;
    } else {
      pools.push({ name, tracks: [track], lanes: track.lanes });
    }
  }
  return [...byName.values()].flat();
}

/** Makes keys for the children of a node. Siblings may share a name, so repeats are numbered. */
function keysUnder(parentKey: string): (name: string) => string {
  const seen = new Map<string, number>();
  return (name) => {
    const count = (seen.get(name) ?? 0) + 1;
    seen.set(name, count);
    return `${parentKey}:${name}${count > 1 ? `#${count}` : ""}`;
  };
}

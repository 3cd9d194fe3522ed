// Arranges a host's tracks and counters as a tree.

import type { Counter, Derived, Host, Track } from "../api/timeline";
import { matches } from "../ui/filter";
import { countOf, formatMs } from "../ui/format";
import {
  counterNode,
  MOST_LANES_IN_A_ROW,
  nodeOf,
  type OutlineNode,
  previewOf,
  trackNode,
} from "./nodes";

/** Deriving the rows of a host with more events takes seconds, so it waits to be asked for. */
const MOST_EVENTS_DERIVED_UNASKED = 4_000_000;
const MOST_UNFOLDED_COUNTERS = 4;

export function eventsOf(host: Host): number {
  return host.tracks.reduce((sum, { events }) => sum + events, 0);
}

export function derivesUnasked(host: Host): boolean {
  return eventsOf(host) <= MOST_EVENTS_DERIVED_UNASKED;
}

export function moreKeyOf(host: Host): string {
  return `${host.name}:derived`;
}

export interface RowFilter {
  /** Each word must be in the name of the host, the plane or the row. */
  words: string;
  /** The key of a row that stays whatever the words are. */
  kept: string | null;
}

/** Null if the filter leaves it no row. */
export function hostNode(
  host: Host,
  derived: Derived | undefined,
  filter: RowFilter | null = null,
): OutlineNode | null {
  const passes = ({ key, plane, name }: Track | Counter) =>
    !filter || key === filter.kept || matches(filter.words, [host.name, plane ?? "", name]);
  const tracks = [...host.tracks, ...(derived?.tracks ?? [])].filter(passes);
  const counters = (derived?.counters ?? []).filter(
    (counter) => passes(counter) || passes({ ...counter, name: counterNode(counter).label }),
  );
  if (filter && tracks.length + counters.length === 0) return null;

  const planeNames = new Set([...tracks, ...counters].flatMap(({ plane }) => plane ?? []));
  const onPlane = <T extends Track | Counter>(rows: T[], name: string | null) =>
    rows.filter(({ plane }) => plane === name);
  const planes = [...planeNames].map((name) =>
    planeNode(
      `${host.name}:${name}`,
      name,
      onPlane(tracks, name),
      onPlane(counters, name),
      !!filter,
    ),
  );
  const [first] = planes;
  const steps = onPlane(tracks, null).map((track) => trackNode(track, true));
  const hasOnePlane = new Set(host.tracks.flatMap(({ plane }) => plane ?? [])).size === 1;
  const offset = host.clock_offset_ms;
  return nodeOf({
    key: host.name,
    kind: "host",
    label: host.name,
    note: host.tracks.length > 0 ? "" : "no events",
    description: offset ? `${host.name}, shifted by ${formatMs(-offset)}` : host.name,
    children: [
      ...steps,
      ...counterNodes(`${host.name}:memory`, "Memory", onPlane(counters, null), !!filter),
      ...(derived || filter || derivesUnasked(host) ? [] : [moreNode(host)]),
      // A heading for the only plane would spend a row on nothing.
      ...(first && hasOnePlane ? first.children : planes),
    ],
    preview: (first ?? steps[0])?.preview ?? [],
  });
}

function moreNode(host: Host): OutlineNode {
  return nodeOf({
    key: moreKeyOf(host),
    kind: "more",
    label: "Derived rows and counters",
    description: "Ops, name scopes, source lines and counters. They take a few seconds to make.",
    prominent: false,
  });
}

function planeNode(
  key: string,
  name: string,
  tracks: Track[],
  counters: Counter[],
  unfolded: boolean,
): OutlineNode {
  const stored = tracks.filter(({ derived }) => !derived);
  const derived = tracks.filter(({ derived }) => derived);
  const isHost = name.startsWith("/host:");
  const telling = stored.filter(({ runs_ops }, index) => runs_ops || (isHost && index === 0));
  return nodeOf({
    key,
    kind: "plane",
    label: name,
    description: `${name}, ${countOf(stored.length, "track")}`,
    children: [
      ...(isHost ? threadNodes(key, stored, derived, unfolded) : deviceNodes(stored, derived)),
      ...counterNodes(`${key}:counters*`, "Counters", counters, unfolded),
    ],
    preview: previewOf(telling.length > 0 ? telling : tracks.slice(0, 1)),
  });
}

/** From the whole to its parts: steps, programs, ops and kernels, then where the ops come from. */
function deviceNodes(stored: Track[], derived: Track[]): OutlineNode[] {
  const order = [
    "steps",
    "modules",
    "ops",
    "kernels",
    "gaps",
    "framework_ops",
    "scopes",
    "source",
    "rest",
  ];
  const rankOf = ({ holds, runs_ops }: Track) =>
    order.indexOf(holds ?? (runs_ops ? "kernels" : "rest"));
  return [...stored, ...derived]
    .sort((a, b) => rankOf(a) - rankOf(b))
    .map((track) => trackNode(track, true));
}

/** The first thread runs the steps, and most of the others belong to pools. */
function threadNodes(key: string, threads: Track[], derived: Track[], unfolded: boolean) {
  const nodes = threads.slice(0, 1).map((track) => trackNode(track, true));
  let afterOps = nodes.length;
  for (const { name, part, tracks } of poolsOf(threads.slice(1))) {
    const members = tracks.map((track) => trackNode(track, unfolded || tracks.length > 1));
    const pool = nodeOf({
      key: `${key}:${name}*${part || ""}`,
      kind: "group",
      label: name,
      note: `×${members.length}`,
      description: `${countOf(members.length, "thread")} named ${name}`,
      prominent: unfolded,
      children: members,
      preview: members.flatMap(({ preview }) => preview),
    });
    nodes.push(...(members.length > 1 ? [pool] : members));
    if (tracks.some(({ runs_ops }) => runs_ops)) afterOps = nodes.length;
  }
  if (derived.length === 0) return nodes;
  const origins = nodeOf({
    key: `${key}:origins*`,
    kind: "group",
    label: "Framework and source",
    description: "The framework ops, name scopes and source lines that the ops come from",
    prominent: unfolded,
    children: derived.map((track) => trackNode(track, true)),
    preview: previewOf(derived.filter(({ holds }) => holds === derived[0]?.holds)),
  });
  nodes.splice(afterOps, 0, origins);
  return nodes;
}

function counterNodes(key: string, label: string, counters: Counter[], unfolded: boolean) {
  const children = counters.map(counterNode);
  if (children.length <= MOST_UNFOLDED_COUNTERS) return children;
  const note = `×${children.length}`;
  return [nodeOf({ key, kind: "group", label, note, prominent: unfolded, children })];
}

interface Pool {
  name: string;
  part: number;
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
      pools.push({ name, part: pools.length, tracks: [track], lanes: track.lanes });
    }
  }
  return [...byName.values()].flat();
}

// Which tracks a selected area counts. That is settled when it is dragged, so that folding,
// filtering and pinning afterwards change none of its totals.

import type { Host, TimeRange, Track } from "../api/timeline";
import type { Block } from "./layout";
import { type OutlineNode, pathTo, tracksUnder } from "./nodes";
import { hostNode } from "./outline";
import type { Area, Stretch } from "./view";

/** The blocks from one key to another, in either order. */
export function blocksFromTo(blocks: Block[], keys: [string, string]): Block[] {
  const ends = keys.map((key) => blocks.findIndex((block) => block.key === key));
  return ends.includes(-1) ? [] : blocks.slice(Math.min(...ends), Math.max(...ends) + 1);
}

/** A folded row stands for every track under it, and an unfolded heading for none. */
export function tracksOf({ node, open }: Block): Track[] {
  return open && !node.track ? [] : tracksUnder(node);
}

/** Derived rows only repeat the stored ones, so they count where there is nothing else. */
function counted(tracks: Track[]): Track[] {
  const stored = tracks.filter(({ derived }) => !derived);
  return [...new Set(stored.length > 0 ? stored : tracks)];
}

/** What stretches run through. It lacks the rows that are derived on demand, which come and go. */
function outlineOf(hosts: Host[], words: string): OutlineNode[] {
  const filter = words ? { words, kept: null } : null;
  return hosts.flatMap((host) => hostNode(host, undefined, filter) ?? []);
}

/** The area of these rows, which are shown under `filter`. */
export function areaOver(range: TimeRange, blocks: Block[], hosts: Host[], filter: string): Area {
  const tracks = counted(blocks.flatMap(tracksOf));
  const left = new Set(tracks);
  const stretches: Stretch[] = [];
  let open: Stretch | null = null;
  for (const track of outlineOf(hosts, filter).flatMap(tracksUnder)) {
    if (track.derived && !tracks[0]?.derived) continue;
    if (!left.delete(track)) {
      open = null;
    } else if (open) {
      open.to = track.key;
    } else {
      open = { from: track.key, to: track.key };
      stretches.push(open);
    }
  }
  // Those that are derived on demand, or pinned in spite of the filter.
  for (const { key } of left) stretches.push({ from: key, to: key });
  return { range, filter, stretches };
}

/** Null if the session lacks a track that the area names. `whole` is the unfiltered outline. */
export function tracksIn(area: Area, hosts: Host[], whole: OutlineNode[]): Track[] | null {
  const outline = outlineOf(hosts, area.filter);
  const order = outline.flatMap(tracksUnder);
  const under = (nodes: OutlineNode[], key: string) =>
    pathTo(nodes, key).slice(-1).flatMap(tracksUnder);

  function along({ from, to }: Stretch): Track[] {
    const [first, last] = [under(outline, from), under(outline, to)];
    if (first.length === 0 || last.length === 0) return from === to ? under(whole, from) : [];
    const places = [...first, ...last].map((track) => order.indexOf(track));
    return order.slice(Math.min(...places), Math.max(...places) + 1);
  }

  const parts = area.stretches.map(along);
  return parts.some((part) => part.length === 0) ? null : counted(parts.flat());
}

/** "0-3,7". */
export function formatIds(tracks: { id: number }[]): string {
  const runs: [number, number][] = [];
  for (const id of tracks.map(({ id }) => id).sort((a, b) => a - b)) {
    const last = runs.at(-1);
    if (last && last[1] + 1 === id) last[1] = id;
    else runs.push([id, id]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join();
}

// Which rows and tracks a selected area covers.

import type { Block } from "./layout";
import { type OutlineNode, pathTo, tracksUnder } from "./nodes";
import type { Area } from "./view";

/** An end of the area that has been folded away lies on the row that now stands for it. */
export function blocksIn(area: Area, blocks: Block[], hosts: OutlineNode[]): Block[] {
  const [from, to] = [area.from, area.to].map((key) => {
    const keys = new Set([key, ...pathTo(hosts, key).map((node) => node.key)]);
    return blocks.findLastIndex((block) => keys.has(block.key));
  }) as [number, number];
  return from < 0 || to < 0 ? [] : blocks.slice(Math.min(from, to), Math.max(from, to) + 1);
}

/** A folded host or plane stands for its stored tracks, which derived ones only repeat. */
export function trackIdsOf(blocks: Block[]): number[] {
  const tracks = blocks.flatMap(({ node, open }) => {
    if (open) return node.track ?? [];
    const isWhole = node.kind === "host" || node.kind === "plane";
    return tracksUnder(node).filter(({ derived }) => !(isWhole && derived));
  });
  return [...new Set(tracks.map(({ id }) => id))].sort((a, b) => a - b);
}

/** "0-3,7" for sorted ids. */
export function formatIds(ids: number[]): string {
  const runs: [number, number][] = [];
  for (const id of ids) {
    const last = runs.at(-1);
    if (last && last[1] + 1 === id) last[1] = id;
    else runs.push([id, id]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join();
}

// Gives an example the outline and the pictures that the timeline's own drawing takes.

import { nodeOf, type OutlineNode, shortPlane } from "../timeline/nodes";
import type { Picture } from "../timeline/picture";
import { countOf } from "../ui/format";
import { CATEGORY_NAMES, type Category } from "../ui/Swatch";
import type { Example, ExampleHost, ExampleTrack } from "./data";

/** All of an example's rows pass for the lanes of one track. */
const rowsFrom = (first: number, count: number) => ({ track: 0, first, count });

export function outlineOf({ hosts }: Example): OutlineNode[] {
  return hosts.map((host, index) => hostNodeOf(host, `${index}`));
}

function hostNodeOf({ name, tracks }: ExampleHost, key: string): OutlineNode {
  const folded = tracks.find(({ central }) => central) ?? tracks[0];
  return nodeOf({
    key,
    kind: "host",
    label: name,
    children: tracks.map((track, index) => trackNodeOf(track, `${key}:${index}`)),
    preview: folded ? [rowsFrom(folded.folded_row, 1)] : [],
  });
}

function trackNodeOf(track: ExampleTrack, key: string): OutlineNode {
  const label = [shortPlane(track.plane), track.name].filter(Boolean).join(" ");
  return nodeOf({
    key,
    kind: "track",
    label,
    description: `${label}, ${countOf(track.lanes, "lane")}`,
    prominent: track.central,
    lanes: rowsFrom(track.first_row, track.rows),
    preview: [rowsFrom(track.folded_row, 1)],
  });
}

export function showsCause({ slices }: Example): boolean {
  return slices.styles.some(([, , matches]) => matches);
}

export function kindsIn({ slices }: Example): Category[] {
  const all = Object.keys(CATEGORY_NAMES) as Category[];
  return all.filter((category) => slices.styles.some(([, kind]) => kind === category));
}

/** By the `spec` of each row. `search` is what their matches are matches of. */
export function picturesOf({ range, width, slices }: Example, search: string) {
  const common = { scale: { range, width }, search, styles: slices.styles };
  return new Map<string, Picture>(
    slices.rows.map((runs, row) => [`0:${row}`, { ...common, runs }]),
  );
}

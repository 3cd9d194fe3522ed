import type { Kind, Lane, Slices, TimeRange } from "../api/types";
import { pixelAt, type Scale, timeAt } from "./range";

/** Thin slices can be picked from this many pixels away. */
const PICK_REACH = 3;

/** Where lanes are laid over each other, the kind that says most about a slow step shows. */
const PRECEDENCE: Record<Kind, number> = {
  other: 0,
  step: 1,
  copy: 2,
  transfer: 3,
  compute: 4,
  compile: 5,
  input: 6,
  collective: 7,
};

export interface Slice {
  x: number;
  width: number;
  name: string;
  kind: Kind;
  /** How many events it stands for. */
  count: number;
  lane: Lane;
}

/** One row as the server drew it. Its slices' pixels are those of `scale`. */
export interface Picture {
  scale: Scale;
  slices: Slice[];
}

export function decodeLane(names: Slices["names"], row: Slices["rows"][number]): Slice[] {
  const lane = { track: row.track, lane: row.lane };
  const slices: Slice[] = [];
  for (let index = 0; index < row.slices.length; index += 4) {
    const [x = 0, width = 1, nameIndex = 0, count = 1] = row.slices.slice(index, index + 4);
    const named = names[nameIndex];
    if (named) slices.push({ x, width, name: named.name, kind: named.kind, count, lane });
  }
  return slices;
}

/** Lays lanes over each other. Between slices of one kind, the wider shows. */
export function flatten(lanes: Slice[][], width: number): Slice[] {
  if (lanes.length === 1) return lanes.flat();
  const backToFront = lanes
    .flat()
    .sort((a, b) => PRECEDENCE[a.kind] - PRECEDENCE[b.kind] || a.width - b.width);
  const owners = new Array<Slice | undefined>(width);
  for (const slice of backToFront) owners.fill(slice, slice.x, slice.x + slice.width);

  const visible: Slice[] = [];
  for (let x = 0, end = 1; x < width; x = end++) {
    const owner = owners[x];
    while (end < width && owners[end] === owner) end++;
    if (owner) visible.push({ ...owner, x, width: end - x });
  }
  return visible;
}

export interface Pick {
  slice: Slice;
  /** A stretch of time in which the slice's event is the longest of its lane. */
  range: TimeRange;
}

/** The slice at or near pixel `x`, when the picture is shown at the scale `shown`. */
export function pick(picture: Picture, shown: Scale, x: number): Pick | null {
  const at = pixelAt(picture.scale, timeAt(shown, x));
  let nearest: Slice | null = null;
  let nearestDistance = PICK_REACH;
  for (const slice of picture.slices) {
    const distance = Math.max(slice.x - at, at - (slice.x + slice.width), 0);
    if (distance <= nearestDistance) [nearest, nearestDistance] = [slice, distance];
  }
  if (!nearest) return null;

  // A pixel at the edge of a wide slice may also touch its longer neighbour.
  const wanted = nearest.count > 1 ? at : nearest.x + nearest.width / 2;
  const pixel = Math.max(nearest.x, Math.min(Math.floor(wanted), nearest.x + nearest.width - 1));
  const range = { start: timeAt(picture.scale, pixel), end: timeAt(picture.scale, pixel + 1) };
  return { slice: nearest, range };
}

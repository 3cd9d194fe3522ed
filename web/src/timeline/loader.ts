import type { Lane, Slices } from "../api/types";
import type { Row } from "./layout";
import { decodeLane, flatten, type Picture, type Slice } from "./picture";
import { type Scale, sameScale } from "./range";

// The API's bounds on one request.
const MOST_WIDTH = 8192;
const MOST_PIXELS = 65_536;
/** Keeps URLs short enough for any proxy. */
const MOST_LANES = 256;
/** A round younger than this may finish; were each frame to cancel it, a zoom would show nothing. */
const PATIENCE_MS = 200;

export type FetchSlices = (lanes: Lane[], scale: Scale, signal: AbortSignal) => Promise<Slices>;

export function batchesOf(lanes: Lane[], width: number): Lane[][] {
  const size = Math.min(Math.floor(MOST_PIXELS / width), MOST_LANES);
  return Array.from({ length: Math.ceil(lanes.length / size) }, (_, index) =>
    lanes.slice(index * size, (index + 1) * size),
  );
}

const laneKey = ({ track, lane }: Lane) => `${track}:${lane}`;

/**
 * Keeps a picture of each wanted row, with one round of requests in flight at most. A row's old
 * picture stays until its new one is whole.
 */
export class PictureLoader {
  readonly pictures = new Map<string, Picture>();
  /** What the last round threw, if it failed. */
  failure: unknown = null;
  private wanted: { rows: Row[]; scale: Scale } | null = null;
  private round: AbortController | null = null;
  private impatience: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly fetchSlices: FetchSlices,
    private readonly onChange: () => void,
  ) {}

  get busy(): boolean {
    return this.round !== null;
  }

  want(rows: Row[], { range, width }: Scale): void {
    this.wanted = { rows, scale: { range, width: Math.min(Math.floor(width), MOST_WIDTH) } };
    const keys = new Set(rows.map(({ key }) => key));
    for (const key of this.pictures.keys()) if (!keys.has(key)) this.pictures.delete(key);
    if (this.round) this.impatience ??= setTimeout(() => this.load(), PATIENCE_MS);
    else this.load();
  }

  cancel(): void {
    this.round?.abort();
    this.round = null;
    clearTimeout(this.impatience);
    this.impatience = undefined;
  }

  /** Drops the round in flight, and starts one for the rows whose pictures are out of date. */
  async load(): Promise<void> {
    this.cancel();
    const { wanted } = this;
    if (!wanted || wanted.scale.width < 1) return;
    const outdated = wanted.rows.filter(({ key }) => {
      const picture = this.pictures.get(key);
      return !picture || !sameScale(picture.scale, wanted.scale);
    });
    if (outdated.length === 0) return this.onChange();

    const round = new AbortController();
    this.round = round;
    this.onChange();
    const failure = await this.fetchRows(outdated, wanted.scale, round.signal).then(
      () => null,
      (thrown: unknown) => thrown,
    );
    if (round.signal.aborted) return;
    this.failure = failure;
    this.cancel();
    if (this.wanted === wanted) this.onChange();
    else this.load();
  }

  private async fetchRows(rows: Row[], scale: Scale, signal: AbortSignal): Promise<void> {
    const arrived = new Map<string, Slice[]>();
    const incomplete = new Set(rows);
    const lanes = rows.flatMap((row) => row.lanes);
    const requests = batchesOf(lanes, scale.width).map(async (batch) => {
      const reply = await this.fetchSlices(batch, scale, signal);
      if (signal.aborted) return;
      for (const row of reply.rows) arrived.set(laneKey(row), decodeLane(reply.names, row));
      for (const row of incomplete) {
        const layers = row.lanes.map((lane) => arrived.get(laneKey(lane)));
        if (!layers.every((layer) => layer !== undefined)) continue;
        this.pictures.set(row.key, { scale, slices: flatten(layers, scale.width) });
        incomplete.delete(row);
      }
      this.onChange();
    });
    await Promise.all(requests);
  }
}

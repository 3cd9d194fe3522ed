import type { Slices } from "../api/timeline";
import type { Row } from "./layout";
import type { Picture } from "./picture";
import { type Scale, sameScale } from "./range";

// The API's bounds on one request.
const MOST_WIDTH = 8192;
const MOST_LANES = 4096;
/** Half the API's bound, which is a screen of 1,920 by 1,200 pixels. */
const MOST_PIXELS = 131_072;
/** Keeps URLs short enough for any proxy, even with every other character escaped. */
const MOST_CHARACTERS = 2500;
/** A round younger than this may finish; were each frame to cancel it, a zoom would show nothing. */
const PATIENCE_MS = 200;

export interface Wanted {
  rows: Row[];
  scale: Scale;
  search: string;
}

export type FetchSlices = (specs: string[], wanted: Wanted, signal: AbortSignal) => Promise<Slices>;

function batchesOf(rows: Row[], width: number): string[][] {
  const batches: { specs: string[]; lanes: number; characters: number }[] = [];
  for (const { spec, lanes } of rows) {
    const last = batches.at(-1);
    if (
      last &&
      (last.specs.length + 1) * width <= MOST_PIXELS &&
      last.lanes + lanes <= MOST_LANES &&
      last.characters + spec.length <= MOST_CHARACTERS
    ) {
      last.specs.push(spec);
      last.lanes += lanes;
      last.characters += spec.length + 1;
    } else {
      batches.push({ specs: [spec], lanes, characters: spec.length + 1 });
    }
  }
  return batches.map(({ specs }) => specs);
}

/**
 * Keeps a picture of each wanted row, with one round of requests in flight at most. A row's old
 * picture stays until its new one has arrived.
 */
export class PictureLoader {
  /** By the rows' specs. */
  readonly pictures = new Map<string, Picture>();
  /** What the last round threw, if it failed. */
  failure: unknown = null;
  private wanted: Wanted | null = null;
  private round: AbortController | null = null;
  private impatience: ReturnType<typeof setTimeout> | undefined;
  private patienceMs = PATIENCE_MS;

  constructor(
    private readonly fetchSlices: FetchSlices,
    private readonly onChange: () => void,
  ) {}

  get busy(): boolean {
    return this.round !== null;
  }

  want({ rows, scale: { range, width }, search }: Wanted): void {
    const bySpec = new Map(rows.map((row) => [row.spec, row]));
    const scale = { range, width: Math.min(Math.floor(width), MOST_WIDTH) };
    this.wanted = { rows: [...bySpec.values()], scale, search };
    for (const spec of this.pictures.keys()) if (!bySpec.has(spec)) this.pictures.delete(spec);
    if (this.round) this.impatience ??= setTimeout(() => this.startOver(), this.patienceMs);
    else this.load();
  }

  cancel(): void {
    this.round?.abort();
    this.round = null;
    clearTimeout(this.impatience);
    this.impatience = undefined;
  }

  /** Over a slow line, no round would otherwise finish while a key is held. */
  private startOver(): void {
    this.patienceMs *= 2;
    this.load();
  }

  /** Drops the round in flight, and starts one for the rows whose pictures are out of date. */
  private async load(): Promise<void> {
    this.cancel();
    const { wanted } = this;
    if (!wanted || wanted.scale.width < 1) return;
    const outdated = wanted.rows.filter(({ spec }) => {
      const picture = this.pictures.get(spec);
      return picture?.search !== wanted.search || !sameScale(picture.scale, wanted.scale);
    });
    if (outdated.length === 0) {
      this.failure = null;
      return this.onChange();
    }

    const round = new AbortController();
    this.round = round;
    this.onChange();
    const failure = await this.fetchRows(outdated, wanted, round.signal).then(
      () => null,
      (thrown: unknown) => thrown,
    );
    if (round.signal.aborted) return;
    this.failure = failure;
    this.cancel();
    if (this.wanted !== wanted) return this.load();
    this.patienceMs = PATIENCE_MS;
    this.onChange();
  }

  private async fetchRows(rows: Row[], wanted: Wanted, signal: AbortSignal): Promise<void> {
    const { scale, search } = wanted;
    const requests = batchesOf(rows, scale.width).map(async (specs) => {
      const reply = await this.fetchSlices(specs, wanted, signal);
      if (signal.aborted) return;
      for (const [index, spec] of specs.entries()) {
        const runs = reply.rows[index] ?? [];
        this.pictures.set(spec, { scale, search, styles: reply.styles, runs });
      }
      this.onChange();
    });
    await Promise.all(requests);
  }
}

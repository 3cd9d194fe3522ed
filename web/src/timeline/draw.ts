import { type Block, heightOf, placeOf, type Row } from "./layout";
import type { Picture } from "./picture";
import { pixelAt, type Scale, spanOf } from "./range";
import type { Ruler } from "./ruler";
import type { Place } from "./useEvent";
import type { Surface } from "./useSurface";

export const RULER_HEIGHT = 24;
const LEAST_LABELLED_WIDTH = 26;
/** Narrower slices get no gap at their end, which would thin a busy row out. */
const LEAST_PARTED_WIDTH = 3;
const TEXT_INSET = 4;

export interface Scene {
  surface: Surface;
  scale: Scale;
  ruler: Ruler;
  scrollTop: number;
  blocks: Block[];
  rows: Row[];
  pictures: Map<string, Picture>;
  selected: Place | null;
}

export function draw(canvas: HTMLCanvasElement, scene: Scene): void {
  const { height, pixelRatio } = scene.surface;
  const pixelsWide = Math.round(scene.scale.width * pixelRatio);
  const pixelsHigh = Math.round(height * pixelRatio);
  // Setting a size reallocates the canvas, even if it is the same.
  if (canvas.width !== pixelsWide) canvas.width = pixelsWide;
  if (canvas.height !== pixelsHigh) canvas.height = pixelsHigh;
  const context = canvas.getContext("2d");
  if (context) new Painter(context, scene).paint();
}

class Painter {
  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly scene: Scene,
  ) {}

  paint(): void {
    const { surface, rows, pictures } = this.scene;
    this.context.setTransform(surface.pixelRatio, 0, 0, surface.pixelRatio, 0, 0);
    this.context.font = `11px ${surface.theme.font}`;
    this.context.textBaseline = "middle";
    this.background();
    this.selectionBand();
    for (const row of rows) {
      const picture = pictures.get(row.key);
      if (picture) this.row(row, picture);
    }
    this.selectionFrame();
    this.ruler();
  }

  private background(): void {
    const { surface, scale, ruler, blocks } = this.scene;
    const { theme, height } = surface;
    this.fill(theme.page, 0, 0, scale.width, height);
    for (const { ns } of ruler.ticks) this.fill(theme.line, pixelAt(scale, ns), 0, 1, height);
    for (const block of blocks) {
      const y = this.yOf(block.top);
      const isHost = block.node.kind === "host";
      if (isHost) this.fill(theme.panel, 0, y, scale.width, block.height);
      this.fill(isHost ? theme["line-strong"] : theme.line, 0, y, scale.width, 1);
    }
    this.fill(theme.line, 0, this.yOf(heightOf(blocks)), scale.width, 1);
  }

  /** Stretches a picture that was made for another scale. */
  private row(row: Row, picture: Picture): void {
    const { scale, surface } = this.scene;
    const y = this.yOf(row.top) + 1;
    const height = row.height - 1;
    if (y > surface.height || y + height < RULER_HEIGHT) return;
    const offset = pixelAt(scale, picture.scale.range.start);
    const stretch =
      (spanOf(picture.scale.range) / spanOf(scale.range)) * (scale.width / picture.scale.width);
    for (const slice of picture.slices) {
      const left = Math.max(offset + slice.x * stretch, 0);
      const right = Math.min(offset + (slice.x + slice.width) * stretch, scale.width);
      const width = right - left;
      if (width <= 0) continue;
      const gap = width >= LEAST_PARTED_WIDTH ? 1 : 0;
      this.fill(surface.theme[slice.kind], left, y, width - gap, height);
      if (width < LEAST_LABELLED_WIDTH) continue;
      const label = this.shortened(slice.name, width - 2 * TEXT_INSET);
      this.text(surface.theme[`${slice.kind}-ink`], label, left + TEXT_INSET, y + height / 2);
    }
  }

  private selectedPixels(): { left: number; width: number } | null {
    const { selected, scale } = this.scene;
    if (!selected) return null;
    // Cut just off the canvas, as a zoomed event can be billions of pixels wide.
    const left = Math.round(Math.max(pixelAt(scale, selected.range.start), -4));
    const right = Math.round(Math.min(pixelAt(scale, selected.range.end), scale.width + 4));
    return right < left ? null : { left, width: Math.max(right - left, 1) };
  }

  /** Runs through every host, to show what the others did meanwhile. */
  private selectionBand(): void {
    const { theme, height } = this.scene.surface;
    const pixels = this.selectedPixels();
    if (!pixels) return;
    this.context.globalAlpha = 0.12;
    this.fill(theme.accent, pixels.left, 0, pixels.width, height);
    this.context.globalAlpha = 1;
  }

  private selectionFrame(): void {
    const { selected, surface, blocks } = this.scene;
    const pixels = this.selectedPixels();
    const row = selected && placeOf(blocks, selected.lane);
    if (!pixels || !row) return;
    this.context.strokeStyle = surface.theme.text;
    this.context.lineWidth = 2;
    this.context.strokeRect(pixels.left, this.yOf(row.top) + 1, pixels.width, row.height - 1);
  }

  private ruler(): void {
    const { ruler, scale, surface } = this.scene;
    const { theme } = surface;
    this.fill(theme.page, 0, 0, scale.width, RULER_HEIGHT);
    this.fill(theme["line-strong"], 0, RULER_HEIGHT, scale.width, 1);
    for (const { ns, label } of ruler.ticks) {
      const x = pixelAt(scale, ns);
      this.fill(theme["line-strong"], x, 6, 1, RULER_HEIGHT - 6);
      const fits = x + TEXT_INSET + this.context.measureText(label).width < scale.width;
      if (fits) this.text(theme.muted, label, x + TEXT_INSET, RULER_HEIGHT / 2);
    }
  }

  private yOf(top: number): number {
    return RULER_HEIGHT + top - this.scene.scrollTop;
  }

  /** Snaps to device pixels, so that edges are sharp at any density. */
  private fill(colour: string, x: number, y: number, width: number, height: number): void {
    const { pixelRatio } = this.scene.surface;
    const snap = (position: number) => Math.round(position * pixelRatio) / pixelRatio;
    const snappedWidth = Math.max(snap(x + width) - snap(x), 1 / pixelRatio);
    this.context.fillStyle = colour;
    this.context.fillRect(snap(x), snap(y), snappedWidth, snap(y + height) - snap(y));
  }

  private text(colour: string, text: string, x: number, y: number): void {
    this.context.fillStyle = colour;
    this.context.fillText(text, Math.round(x), y + 0.5);
  }

  private shortened(text: string, room: number): string {
    // Kernel names run to kilobytes, and no more than this could fit.
    let kept = text.slice(0, Math.ceil(room / 3));
    while (kept.length > 1) {
      const label = kept.length < text.length ? `${kept}…` : kept;
      const { width } = this.context.measureText(label);
      if (width <= room) return label;
      kept = kept.slice(0, Math.floor((kept.length * room) / width));
    }
    return kept === text ? text : "";
  }
}

import type { TimeRange } from "../api/timeline";
import { pixelAt, type Scale } from "./range";
import type { Surface, Theme } from "./useSurface";

export const TEXT_INSET = 4;

/** The few strokes that the timeline is made of, in CSS pixels. */
export class Brush {
  readonly theme: Theme;
  private colour = "";

  constructor(
    readonly context: CanvasRenderingContext2D,
    readonly surface: Surface,
    readonly scale: Scale,
  ) {
    this.theme = surface.theme;
    context.setTransform(surface.pixelRatio, 0, 0, surface.pixelRatio, 0, 0);
    context.font = `11px ${surface.theme.font}`;
    context.textBaseline = "middle";
  }

  /** Snaps to device pixels, so that edges are sharp at any density. */
  fill(colour: string, x: number, y: number, width: number, height: number): void {
    const ratio = this.surface.pixelRatio;
    const [left, top] = [Math.round(x * ratio), Math.round(y * ratio)];
    const wide = Math.max(Math.round((x + width) * ratio) - left, 1);
    const high = Math.round((y + height) * ratio) - top;
    this.dip(colour);
    this.context.fillRect(left / ratio, top / ratio, wide / ratio, high / ratio);
  }

  frame(colour: string, x: number, y: number, width: number, height: number): void {
    this.context.strokeStyle = colour;
    this.context.lineWidth = 2;
    this.context.strokeRect(x, y, width, height);
  }

  text(colour: string, text: string, x: number, y: number): void {
    this.dip(colour);
    this.context.fillText(text, Math.round(x), y + 0.5);
  }

  dip(colour: string): void {
    // Setting it parses the colour again.
    if (colour !== this.colour) this.context.fillStyle = this.colour = colour;
  }

  faintly(alpha: number, paint: () => void): void {
    this.context.globalAlpha = alpha;
    paint();
    this.context.globalAlpha = 1;
  }

  within(top: number, bottom: number, paint: () => void): void {
    this.context.save();
    this.context.beginPath();
    this.context.rect(0, top, this.scale.width, bottom - top);
    this.context.clip();
    paint();
    this.context.restore();
    this.colour = "";
  }

  /** Cut just off the canvas, as a zoomed event can be billions of pixels wide. */
  pixelsOf({ start, end }: TimeRange): { left: number; width: number } | null {
    const left = Math.round(Math.max(pixelAt(this.scale, start), -4));
    const right = Math.round(Math.min(pixelAt(this.scale, end), this.scale.width + 4));
    return right < left ? null : { left, width: Math.max(right - left, 1) };
  }

  widthOf(text: string): number {
    return this.context.measureText(text).width;
  }

  shortened(text: string, room: number): string {
    // No more than this could fit.
    let kept = text.slice(0, Math.ceil(room / 3));
    while (kept.length > 1) {
      const label = kept.length < text.length ? `${kept}…` : kept;
      const width = this.widthOf(label);
      if (width <= room) return label;
      kept = kept.slice(0, Math.floor((kept.length * room) / width));
    }
    return kept === text ? text : "";
  }
}

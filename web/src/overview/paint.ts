// Draws the step chart and the heat map.
import type { Bar, Heat } from "../api/overview";
import type { Category } from "../ui/Swatch";
import { segmentsOf } from "./segments";

/** Sizes are in the screen's own pixels, so that edges are sharp. */
export interface Easel {
  context: CanvasRenderingContext2D;
  width: number;
  height: number;
  pixel: number;
  colour(name: string): string;
}

export function easelOf(canvas: HTMLCanvasElement, width: number, height: number): Easel {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const style = getComputedStyle(canvas);
  const known = new Map<string, string>();
  return {
    context: canvas.getContext("2d") as CanvasRenderingContext2D,
    width: canvas.width,
    height: canvas.height,
    pixel: Math.max(1, Math.round(devicePixelRatio)),
    colour(name) {
      const colour = known.get(name) ?? style.getPropertyValue(`--${name}`).trim();
      known.set(name, colour);
      return colour;
    },
  };
}

/** The start and size of one of `count` equal slots, less a gap where there is room for one. */
function slot(index: number, count: number, length: number, pixel: number): [number, number] {
  const start = Math.round((index * length) / count);
  const gap = length / count >= 7 * pixel ? pixel : 0;
  return [start, Math.round(((index + 1) * length) / count) - start - gap];
}

/** The top of the chart. A step far longer than the usual one is cut off, lest it flatten them. */
export function topOf(bars: Bar[]): number {
  const sorted = bars.map(({ period_ms }) => period_ms).sort((a, b) => a - b);
  const usual = sorted[Math.floor(sorted.length / 2)] ?? 0;
  const longest = sorted.at(-1) ?? 0;
  const top = (longest > 4 * usual ? 2 * usual : longest) || 1;
  const power = 10 ** Math.floor(Math.log10(top));
  return power * ([1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8].find((each) => each * power >= top) ?? 10);
}

function hatching({ context, colour, pixel }: Easel): CanvasPattern {
  const size = 8 * pixel;
  const tile = Object.assign(document.createElement("canvas"), { width: size, height: size });
  const pen = tile.getContext("2d") as CanvasRenderingContext2D;
  pen.fillStyle = colour("page");
  pen.fillRect(0, 0, size, size);
  pen.fillStyle = pen.strokeStyle = colour("collective");
  pen.lineWidth = 2 * pixel;
  for (const offset of [-size, 0, size]) {
    pen.moveTo(offset - size, 2 * size);
    pen.lineTo(offset + 2 * size, -size);
  }
  pen.stroke();
  pen.globalAlpha = 0.25;
  pen.fillRect(0, 0, size, size);
  return context.createPattern(tile, "repeat") as CanvasPattern;
}

export function paintBars(easel: Easel, bars: Bar[], topMs: number): void {
  const { context, width, height, pixel, colour } = easel;
  context.fillStyle = colour("line");
  for (const y of [0, Math.round(height / 2)]) context.fillRect(0, y, width, pixel);
  const waiting = hatching(easel);
  const fillOf = (category: Category) => (category === "waiting" ? waiting : colour(category));
  const yOf = (ms: number) => Math.round(height * (1 - Math.min(ms / topMs, 1)));
  bars.forEach((bar, index) => {
    const [x, size] = slot(index, bars.length, width, pixel);
    const whole = [{ category: "step" as const, ms: bar.period_ms }];
    context.globalAlpha = bar.counted ? 1 : 0.35;
    let below = 0;
    for (const { category, ms } of bar.breakdown ? segmentsOf(bar.breakdown, bar.wait_ms) : whole) {
      context.fillStyle = fillOf(category);
      context.fillRect(x, yOf(below + ms), size, yOf(below) - yOf(below + ms));
      below += ms;
    }
    if (bar.period_ms <= topMs) return;
    // The break in a bar that goes on.
    context.clearRect(x, 0, size, 7 * pixel);
    context.fillStyle = colour("text");
    context.fillRect(x, 0, size, 4 * pixel);
  });
}

export function paintHeat({ context, width, height, pixel, colour }: Easel, heat: Heat): void {
  const { rows, columns, low_ms, high_ms } = heat;
  rows.forEach(({ values_ms }, row) => {
    const [y, tall] = slot(row, rows.length, height, pixel);
    values_ms.forEach((ms, column) => {
      if (ms === null) return;
      const [x, wide] = slot(column, columns.length, width, pixel);
      context.globalAlpha = 1;
      context.fillStyle = colour("heat-low");
      context.fillRect(x, y, wide, tall);
      context.globalAlpha = Math.min((ms - low_ms) / (high_ms - low_ms || 1), 1);
      context.fillStyle = colour("alert");
      context.fillRect(x, y, wide, tall);
    });
  });
}

// What is drawn over the events: the selection, its flows and its collective, the marks,
// and the critical path.

import type { PathStretch } from "../api/replay";
import type { Place, Related, TimeRange } from "../api/timeline";
import { formatNs } from "../ui/format";
import { type Brush, TEXT_INSET } from "./brush";
import { drawCriticalPath } from "./criticalPath";
import type { Block } from "./layout";
import { extentOf, pixelAt, spanOf } from "./range";
import { bandOf, type Pane, RULER_HEIGHT, type Screen } from "./screen";

const ARROW_HEAD = 7;
/** An arrow's end is drawn no further off the canvas, which keeps its numbers small. */
const MOST_OVERHANG = 2000;

export interface Overlays {
  event: Place | null;
  related: Related | null;
  area: { range: TimeRange; blocks: Block[] } | null;
  marks: TimeRange[];
  path: PathStretch[];
}

export function drawOverPane(
  brush: Brush,
  pane: Pane,
  { event, related, area, path }: Overlays,
): void {
  const { theme } = brush;
  drawCriticalPath(brush, pane, path);
  const frame = (colour: string, place: Place) => {
    const row = pane.sheet.locate(place);
    const pixels = brush.pixelsOf(extentOf(place));
    if (!row || !pixels) return;
    brush.frame(colour, pixels.left, row.top + pane.offset + 1, pixels.width, row.height - 1);
  };
  for (const call of related?.collective ?? []) frame(theme.accent, call);
  if (event) frame(theme.text, event);

  const own = area?.blocks.filter(({ pinned }) => pinned === pane.sheet.blocks[0]?.pinned) ?? [];
  const [first, last, pixels] = [own[0], own.at(-1), area && brush.pixelsOf(area.range)];
  if (!first || !last || !pixels) return;
  const top = Math.max(first.top + pane.offset, -2);
  const height = Math.min(last.top + last.height + pane.offset, pane.bottom + 2) - top;
  if (height <= 0) return;
  const shaded = new Set(own);
  brush.faintly(0.16, () => {
    for (const block of pane.blocks.filter((each) => shaded.has(each))) {
      brush.fill(theme.accent, pixels.left, block.top + pane.offset, pixels.width, block.height);
    }
  });
  brush.frame(theme.accent, pixels.left, top + 1, pixels.width, height - 1);
}

export function drawOverTracks(brush: Brush, screen: Screen, overlays: Overlays): void {
  const { event, related, marks } = overlays;
  const { theme, surface } = brush;
  const edges = (colour: string, range: TimeRange) => {
    const pixels = brush.pixelsOf(range);
    if (!pixels) return;
    brush.fill(colour, pixels.left, 0, 1, surface.height);
    brush.fill(colour, pixels.left + pixels.width - 1, 0, 1, surface.height);
  };
  for (const mark of marks) edges(theme.alert, mark);
  if (!event) return;
  // They run through every host, to show what the others did meanwhile.
  brush.faintly(0.45, () => edges(theme.accent, extentOf(event)));
  for (const cause of related?.causes ?? []) drawArrow(brush, screen, cause, event);
  for (const effect of related?.effects ?? []) drawArrow(brush, screen, event, effect);
}

function drawArrow(brush: Brush, screen: Screen, from: Place, to: Place): void {
  const { context, scale, surface, theme } = brush;
  const pointOf = (place: Place, ns: number) => {
    const band = bandOf(screen, place);
    const near = (at: number, size: number) =>
      Math.max(-MOST_OVERHANG, Math.min(at, size + MOST_OVERHANG));
    return (
      band && {
        x: near(pixelAt(scale, ns), scale.width),
        y: near(band.top + band.height / 2, surface.height),
      }
    );
  };
  const leaves = Math.max(from.start_ns, Math.min(extentOf(from).end, to.start_ns));
  const [tail, head] = [pointOf(from, leaves), pointOf(to, to.start_ns)];
  if (!tail || !head) return;
  const bend = Math.max(24, Math.abs(head.x - tail.x) / 3);
  context.beginPath();
  context.moveTo(tail.x, tail.y);
  context.bezierCurveTo(tail.x + bend, tail.y, head.x - bend, head.y, head.x - ARROW_HEAD, head.y);
  context.strokeStyle = theme.text;
  context.lineWidth = 1.25;
  context.stroke();

  context.beginPath();
  context.arc(tail.x, tail.y, 2.5, 0, 2 * Math.PI);
  context.moveTo(head.x, head.y);
  context.lineTo(head.x - ARROW_HEAD, head.y - ARROW_HEAD / 2);
  context.lineTo(head.x - ARROW_HEAD, head.y + ARROW_HEAD / 2);
  brush.dip(theme.text);
  context.fill();
}

export function drawOverRuler(brush: Brush, { marks, area }: Overlays): void {
  for (const mark of marks) drawLength(brush, brush.theme.alert, mark);
  if (area) drawLength(brush, brush.theme.accent, area.range);
}

function drawLength(brush: Brush, colour: string, range: TimeRange): void {
  const pixels = brush.pixelsOf(range);
  if (!pixels) return;
  const label = spanOf(range) > 0 ? formatNs(spanOf(range)) : `at ${formatNs(range.start)}`;
  const width = brush.widthOf(label) + 2 * TEXT_INSET;
  const centred = pixels.left + (pixels.width - width) / 2;
  const left = Math.max(0, Math.min(centred, brush.scale.width - width));
  brush.fill(colour, pixels.left, RULER_HEIGHT - 3, pixels.width, 4);
  brush.fill(colour, left, 4, width, RULER_HEIGHT - 7);
  brush.text(brush.theme.page, label, left + TEXT_INSET, RULER_HEIGHT / 2);
}

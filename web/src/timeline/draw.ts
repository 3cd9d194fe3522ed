import type { Style } from "../api/timeline";
import { Brush, TEXT_INSET } from "./brush";
import { heightOf, type Row } from "./layout";
import { drawOverPane, drawOverRuler, drawOverTracks, type Overlays } from "./overlays";
import { forEachRun, type Picture, type RunVisitor } from "./picture";
import { pixelAt, type Scale, spanOf } from "./range";
import type { Ruler } from "./ruler";
import { type Pane, RULER_HEIGHT, type Screen } from "./screen";
import type { Surface } from "./useSurface";

const LEAST_LABELLED_WIDTH = 26;
/** Narrower slices get no gap at their end, which would thin a busy row out. */
const LEAST_PARTED_WIDTH = 3;
const COUNTER_LEVELS = 99;
/** How much is left of what a search does not match. */
const FADED = 0.3;

export interface Scene {
  surface: Surface;
  scale: Scale;
  ruler: Ruler;
  screen: Screen;
  pictures: Map<string, Picture>;
  overlays: Overlays;
  /** Matches are only underlined, and the other events do not fade. */
  unfaded?: boolean;
}

export function draw(canvas: HTMLCanvasElement, scene: Scene): void {
  const { surface, scale, screen, overlays } = scene;
  const pixelsWide = Math.round(scale.width * surface.pixelRatio);
  const pixelsHigh = Math.round(surface.height * surface.pixelRatio);
  // Setting a size reallocates the canvas, even if it is the same.
  if (canvas.width !== pixelsWide) canvas.width = pixelsWide;
  if (canvas.height !== pixelsHigh) canvas.height = pixelsHigh;
  const context = canvas.getContext("2d");
  if (!context) return;

  const brush = new Brush(context, surface, scale);
  const { theme } = brush;
  brush.fill(theme.page, 0, 0, scale.width, surface.height);
  for (const pane of screen) {
    brush.within(pane.top, pane.bottom, () => {
      drawPane(brush, pane, scene);
      drawOverPane(brush, pane, overlays);
    });
  }
  const [pinned] = screen;
  if (pinned.blocks.length > 0) brush.fill(theme.muted, 0, pinned.bottom - 1, scale.width, 2);
  brush.within(RULER_HEIGHT, surface.height, () => drawOverTracks(brush, screen, overlays));
  drawRuler(brush, scene.ruler);
  drawOverRuler(brush, overlays);
}

function drawPane(brush: Brush, pane: Pane, { ruler, pictures, unfaded }: Scene): void {
  const { theme, scale } = brush;
  for (const { ns } of ruler.ticks) brush.fill(theme.line, pixelAt(scale, ns), 0, 1, pane.bottom);
  for (const block of pane.blocks) {
    const y = block.top + pane.offset;
    const isHost = block.node.kind === "host";
    if (isHost) brush.fill(theme.panel, 0, y, scale.width, block.height);
    brush.fill(isHost ? theme["line-strong"] : theme.line, 0, y, scale.width, 1);
  }
  brush.fill(theme.line, 0, heightOf(pane.sheet.blocks) + pane.offset, scale.width, 1);

  for (const row of pane.rows) {
    const picture = pictures.get(row.spec);
    const band = { ...row, top: row.top + pane.offset + 1, height: row.height - 1 };
    if (!picture || band.top > pane.bottom || band.top + band.height < pane.top) continue;
    if (row.counter) drawCounter(brush, band, picture);
    else drawEvents(brush, band, picture, !unfaded);
  }
}

/** Stretches a picture that was made for another scale. */
function forEachShown({ scale }: Brush, picture: Picture, visit: RunVisitor): void {
  const offset = pixelAt(scale, picture.scale.range.start);
  const stretch =
    (spanOf(picture.scale.range) / spanOf(scale.range)) * (scale.width / picture.scale.width);
  forEachRun(picture, (x, width, third, fourth) => {
    const left = Math.max(offset + x * stretch, 0);
    const right = Math.min(offset + (x + width) * stretch, scale.width);
    if (right > left) visit(left, right - left, third, fourth);
  });
}

function drawEvents(brush: Brush, { top, height }: Row, picture: Picture, fades: boolean): void {
  const { theme } = brush;
  const paint = (matching: boolean, fade: boolean) =>
    forEachShown(brush, picture, (left, width, style) => {
      const [name, kind, matches] = picture.styles[style] as Style;
      if (matches !== matching) return;
      const parted = width >= LEAST_PARTED_WIDTH ? width - 1 : width;
      const drawn = matches ? Math.max(parted, 2) : parted;
      if (fade) brush.context.globalAlpha = FADED;
      brush.fill(theme[kind], left, top, drawn, height);
      if (fade) brush.context.globalAlpha = 1;
      if (matches) brush.fill(theme.text, left, top + height - 2, drawn, 2);
      if (width < LEAST_LABELLED_WIDTH || !name) return;
      const label = brush.shortened(name, width - 2 * TEXT_INSET);
      const ink = fade ? theme.muted : theme[`${kind}-ink`];
      brush.text(ink, label, left + TEXT_INSET, top + height / 2);
    });
  paint(false, fades && picture.search !== "");
  if (picture.search) paint(true, false);
}

/** A line that is as thick as the counter moves within each pixel, over a faint area. */
function drawCounter(brush: Brush, { top, height }: Row, picture: Picture): void {
  const { accent } = brush.theme;
  const yOf = (level: number) => top + 2 + (1 - level / COUNTER_LEVELS) * (height - 3);
  brush.faintly(0.18, () =>
    forEachShown(brush, picture, (left, width, least) =>
      brush.fill(accent, left, yOf(least), width, top + height - yOf(least)),
    ),
  );
  forEachShown(brush, picture, (left, width, least, most) =>
    brush.fill(accent, left, yOf(most), width, yOf(least) - yOf(most) + 1),
  );
}

function drawRuler(brush: Brush, ruler: Ruler): void {
  const { theme, scale } = brush;
  brush.fill(theme["line-strong"], 0, RULER_HEIGHT, scale.width, 1);
  for (const { ns, label } of ruler.ticks) {
    const x = pixelAt(scale, ns);
    brush.fill(theme["line-strong"], x, 6, 1, RULER_HEIGHT - 6);
    const fits = x + TEXT_INSET + brush.widthOf(label) < scale.width;
    if (fits) brush.text(theme.muted, label, x + TEXT_INSET, RULER_HEIGHT / 2);
  }
}

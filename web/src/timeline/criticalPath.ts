// The chain of work that sets the steps' length, drawn along the rows of the hosts that it is on.

import { getCriticalPath, type PathStretch } from "../api/replay";
import type { TimelineApi, TimeRange } from "../api/timeline";
import { useResource } from "../api/useResource";
import { type Brush, TEXT_INSET } from "./brush";
import { pixelAt, spanOf } from "./range";
import type { Pane } from "./screen";

const LINE = 3;
const NONE: PathStretch[] = [];

/** It asks for the screens on either side too, so that most moves need no request. */
export function useCriticalPath(api: TimelineApi, range: TimeRange | null) {
  const tile = range ? 2 ** Math.ceil(Math.log2(Math.max(spanOf(range), 1))) : 0;
  const start_ns = range ? (Math.floor(range.start / tile) - 1) * tile : 0;
  const { data, current, error } = useResource(
    async (signal) => {
      const within = { start_ns, end_ns: start_ns + 4 * tile };
      return range ? getCriticalPath(api.snapshot.session, within, signal) : NONE;
    },
    JSON.stringify([api.key, start_ns, tile]),
  );
  const wanted = range !== null && !error;
  return { stretches: (wanted && data) || NONE, error, pending: wanted && !current };
}

export function drawCriticalPath(brush: Brush, pane: Pane, stretches: PathStretch[]): void {
  if (stretches.length === 0) return;
  const { theme, scale } = brush;
  const hosts = new Map(
    pane.sheet.blocks
      .filter(({ node }) => node.kind === "host")
      .map((block) => [block.host, block]),
  );
  let last: { end_ns: number; y: number } | null = null;
  for (const { host, device, kind, cause, start_ns, end_ns } of stretches) {
    const block = hosts.get(host);
    if (!block) continue;
    const y = block.top + pane.offset + block.height - LINE;
    const pixels = brush.pixelsOf({ start: start_ns, end: end_ns });
    const x = pixelAt(scale, start_ns);
    if (pixels && last && last.y !== y && Math.abs(x - pixelAt(scale, last.end_ns)) < 2 * LINE) {
      const [top, height] = [Math.min(y, last.y), Math.abs(y - last.y)];
      brush.faintly(0.6, () => brush.fill(theme.alert, x, top, 1, height));
    }
    last = { end_ns, y };
    if (!pixels) continue;
    brush.fill(theme.alert, pixels.left, y, pixels.width, LINE);
    // A folded host's row has its events in it.
    if (!block.open) continue;
    const label = [[device, cause ?? kind].filter(Boolean).join(" "), cause ?? kind, kind].find(
      (text) => brush.widthOf(text) + 2 * TEXT_INSET <= pixels.width,
    );
    if (!label) continue;
    brush.fill(theme.alert, pixels.left, y - 2 * LINE, 1, 2 * LINE);
    brush.text(
      theme.text,
      label,
      Math.max(pixels.left, 0) + TEXT_INSET,
      y - block.height / 2 + LINE,
    );
  }
}

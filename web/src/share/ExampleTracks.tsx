import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Style } from "../api/timeline";
import type { Moment } from "../api/types";
import { rangeOf } from "../overview/links";
import { draw } from "../timeline/draw";
import { Labels } from "../timeline/Labels";
import { heightOf, layOut } from "../timeline/layout";
import { type Hit, hitAt, type Picture } from "../timeline/picture";
import { spanOf } from "../timeline/range";
import { rulerFor } from "../timeline/ruler";
import { LABEL_WIDTH, RULER_HEIGHT, rowAt, screenOf, sheetOf } from "../timeline/screen";
import { TooltipBox } from "../timeline/Tooltip";
import type { Point } from "../timeline/usePointer";
import { useSurface } from "../timeline/useSurface";
import { flipped } from "../timeline/view";
import { countOf, formatExactNs, formatNs } from "../ui/format";
import { Swatch } from "../ui/Swatch";
import type { Example } from "./data";
import { outlineOf, picturesOf } from "./outline";

const MOST_LABELS_SHARE = 0.35;

interface Props {
  example: Example;
  /** It is marked. */
  moment: Moment | null;
  /** Empty if none of its events is drawn. */
  cause: string;
}

/** A timeline whose rows fold and unfold, but whose time is fixed. */
export function ExampleTracks({ example, moment, cause }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [toggled, setToggled] = useState<string[]>([]);
  const [pointer, setPointer] = useState<Point | null>(null);
  const pictures = useMemo(() => picturesOf(example, cause), [example, cause]);
  const blocks = useMemo(
    () =>
      layOut(
        outlineOf(example).map((node) => [node, node.label]),
        { level: "threads", toggled, host: null },
      ),
    [example, toggled],
  );

  const height = RULER_HEIGHT + heightOf(blocks) + 1;
  const surface = { ...useSurface(frame), height };
  const labels = Math.min(LABEL_WIDTH, Math.round(surface.width * MOST_LABELS_SHARE));
  const scale = { range: example.range, width: surface.width - labels };
  const screen = screenOf(sheetOf([]), sheetOf(blocks), height, 0);
  const ruler = rulerFor(scale);
  useLayoutEffect(() => {
    const marks = moment ? [rangeOf(moment)] : [];
    const overlays = { event: null, related: null, area: null, marks, path: [] };
    const scene = { surface, scale, ruler, screen, pictures, overlays, unfaded: true };
    if (canvas.current && scale.width > 0) draw(canvas.current, scene);
  }, [blocks, pictures, scale.width, surface.theme, surface.pixelRatio]);

  const row = pointer && rowAt(screen, pointer.y);
  const picture = row && pictures.get(row.spec);
  const hit = picture && hitAt(picture, scale, pointer.x);
  const toggle = (key: string) => setToggled((old) => flipped(old, key));
  return (
    <div ref={frame} class="example-tracks" style={{ height }}>
      <div class="track-labels" style={{ width: labels }}>
        <div class="ruler-corner" style={{ height: RULER_HEIGHT + 1 }}>
          {ruler.originNs > 0 && formatExactNs(ruler.originNs)}
        </div>
        <Labels pane={screen[1]} host={null} pins={[]} actions={{ toggle }} />
      </div>
      <canvas
        ref={canvas}
        role="img"
        aria-label="The events around the example"
        style={{ width: scale.width, height }}
        onPointerMove={({ offsetX: x, offsetY: y }) => setPointer({ x, y })}
        onPointerLeave={() => setPointer(null)}
      />
      {hit && (
        <TooltipBox point={{ x: labels + pointer.x, y: pointer.y }} area={surface}>
          <RunFacts picture={picture} hit={hit} />
        </TooltipBox>
      )}
    </div>
  );
}

/** The page holds pixels and not events, so a length is only as exact as those. */
function RunFacts({ picture, hit }: { picture: Picture; hit: Hit }) {
  const [name, kind] = picture.styles[hit.style] as Style;
  return (
    <>
      {name && <code>{name}</code>}
      <p>
        <Swatch category={kind} />
        <strong>drawn {formatNs(hit.pixels * spanOf(hit.range))} wide</strong>
        {hit.count > 1 && <span>{countOf(hit.count, "event")} drawn together</span>}
      </p>
    </>
  );
}

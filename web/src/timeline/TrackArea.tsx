import {
  type MutableRef,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "preact/hooks";
import type { Snapshot } from "../api/client";
import type { TimeRange } from "../api/types";
import { formatExactNs } from "../ui/format";
import { draw, RULER_HEIGHT } from "./draw";
import type { Commands } from "./keys";
import { Labels } from "./Labels";
import { type Block, blocksBetween, heightOf, placeOf, ROW_HEIGHT, rowsBetween } from "./layout";
import { pick } from "./picture";
import { rulerFor } from "./ruler";
import { Tooltip } from "./Tooltip";
import type { Place } from "./useEvent";
import { usePictures } from "./usePictures";
import { type Point, usePointer } from "./usePointer";
import { useSurface } from "./useSurface";

const LABEL_WIDTH = 220;
/** Rows this near the screen are loaded too, so that a short scroll shows no blank. */
const OVERSCAN = 4 * ROW_HEIGHT;

interface Props {
  snapshot: Snapshot;
  blocks: Block[];
  range: TimeRange;
  host: string | null;
  selected: Place | null;
  /** Set to where the pointer is, from 0 (left) to 1. */
  zoomAnchor: MutableRef<number>;
  commands: Commands;
  onSelect(place: Place | null): void;
  onToggle(key: string): void;
  reload(): void;
}

/** The ruler, labels and canvas stay in place, over a tall empty box that the browser scrolls. */
export function TrackArea(props: Props) {
  const { snapshot, blocks, range, host, selected, zoomAnchor, commands, reload } = props;
  const scroller = useRef<HTMLElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const surface = useSurface(scroller);
  const [scrollTop, setScrollTop] = useState(0);
  const [pointer, setPointer] = useState<Point | null>(null);

  const width = Math.max(surface.width - LABEL_WIDTH, 0);
  const scrollBottom = scrollTop + Math.max(surface.height - RULER_HEIGHT, 0);
  const scale = useMemo(() => ({ range, width }), [range, width]);
  const rows = useMemo(
    () => rowsBetween(blocks, scrollTop - OVERSCAN, scrollBottom + OVERSCAN),
    [blocks, scrollTop, scrollBottom],
  );
  const shown = blocksBetween(blocks, scrollTop, scrollBottom);
  const ruler = rulerFor(scale);
  const { pictures, busy, error } = usePictures(snapshot, rows, scale);

  useEffect(() => {
    if (error?.outdated) reload();
  }, [error, reload]);

  // Only at first: later folding must not scroll.
  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const top = blocks.find((block) => block.host === host)?.top ?? 0;
    // The hosts above it stay in sight, to compare it with.
    element.scrollTop = top - element.clientHeight / 3;
    element.focus();
  }, []);

  // The details may open over the clicked row, and a link may select one far down.
  useLayoutEffect(() => {
    const row = selected && placeOf(blocks, selected.lane);
    if (!row) return;
    const element = scroller.current as HTMLElement;
    const least = row.top + row.height + RULER_HEIGHT - element.clientHeight;
    element.scrollTop = Math.min(Math.max(element.scrollTop, least), row.top);
  }, [selected]);

  useLayoutEffect(() => {
    const scene = { surface, scale, ruler, scrollTop, blocks: shown, rows, pictures, selected };
    if (canvas.current && width > 0) draw(canvas.current, scene);
  });

  function pickAt({ x, y }: Point) {
    const top = y - RULER_HEIGHT + scrollTop;
    const row = rows.find((candidate) => top < candidate.top + candidate.height);
    const picture = y >= RULER_HEIGHT && row && top >= row.top && pictures.get(row.key);
    return picture ? pick(picture, scale, x) : null;
  }

  const handlers = usePointer({
    hover(point) {
      zoomAnchor.current = point ? point.x / width : 0.5;
      setPointer(point);
    },
    click(point) {
      const picked = pickAt(point);
      props.onSelect(picked && { lane: picked.slice.lane, range: picked.range });
    },
    move(dx, dy) {
      commands.pan(dx / width);
      scroller.current?.scrollBy(0, dy);
    },
    zoom(factor, point) {
      zoomAnchor.current = point.x / width;
      commands.zoom(factor);
    },
  });

  const hovered = pointer && pickAt(pointer);
  const [topmost] = shown;
  return (
    <>
      {error && !error.outdated && !error.unreachable && (
        <p class="banner" role="alert">
          <strong>Events could not be loaded.</strong> {error.message}{" "}
          <button type="button" onClick={reload}>
            Try again
          </button>
        </p>
      )}
      <section
        ref={scroller}
        class="tracks"
        aria-label="Tracks"
        aria-busy={busy || width === 0}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
        tabIndex={0}
        onScroll={(event) => setScrollTop(Math.round(event.currentTarget.scrollTop))}
      >
        <div style={{ height: RULER_HEIGHT + heightOf(blocks) }}>
          <div class="tracks-window" style={{ height: surface.height }}>
            <div class="track-labels" style={{ width: LABEL_WIDTH }}>
              <div class="ruler-corner" style={{ height: RULER_HEIGHT + 1 }}>
                <strong class="clipped">{topmost && scrollTop > 0 && topmost.host}</strong>
                {ruler.originNs > 0 && <span>{formatExactNs(ruler.originNs)}</span>}
              </div>
              <Labels blocks={shown} scrollTop={scrollTop} host={host} onToggle={props.onToggle} />
            </div>
            <canvas
              ref={canvas}
              class={hovered ? "over-event" : undefined}
              style={{ width, height: surface.height }}
              {...handlers}
            />
            {hovered && (
              <Tooltip
                snapshot={snapshot}
                picked={hovered}
                point={{ x: LABEL_WIDTH + pointer.x, y: pointer.y }}
                area={surface}
              />
            )}
          </div>
        </div>
      </section>
    </>
  );
}

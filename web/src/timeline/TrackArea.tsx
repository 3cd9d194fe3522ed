import {
  type MutableRef,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "preact/hooks";
import type { ApiError } from "../api/client";
import type { TimelineApi, TimeRange } from "../api/timeline";
import { formatExactNs } from "../ui/format";
import { useShortHost } from "../ui/HostNames";
import { blocksFromTo } from "./area";
import { draw } from "./draw";
import type { Commands } from "./keys";
import { type LabelActions, Labels } from "./Labels";
import type { Block, Row } from "./layout";
import type { Overlays } from "./overlays";
import { hitAt } from "./picture";
import { between, timeAt } from "./range";
import { rulerFor } from "./ruler";
import { blockAt, LABEL_WIDTH, pinnedHeightOf, RULER_HEIGHT, rowAt, screenOf } from "./screen";
import { Tooltip } from "./Tooltip";
import { usePictures } from "./usePictures";
import { type Point, usePointer } from "./usePointer";
import { useReport } from "./useRenewal";
import type { Rows } from "./useRows";
import { useScroll } from "./useScroll";
import { useSurface } from "./useSurface";
import type { View } from "./view";

/** How much of a linked host is brought into sight. */
const HOST_REVEALED = 160;

/** What the keys need to know about the screen. */
export interface Glance {
  /** Where the pointer is, from 0 (left) to 1, if it is over the tracks. */
  pointer: number | null;
  /** The first row of events in sight. */
  firstRow: Row | null;
}

export interface TrackActions extends LabelActions {
  /** Null clears the selection. */
  pick(target: { row: Row; range: TimeRange } | null): void;
  selectArea(range: TimeRange, blocks: Block[]): void;
  fail(error: ApiError | null): void;
}

interface Props {
  api: TimelineApi;
  rows: Rows;
  view: View;
  range: TimeRange;
  /** Its matches are marked. */
  search: string;
  overlays: Overlays;
  /** Something that the picture shows is still on its way. */
  pending: boolean;
  glance: MutableRef<Glance>;
  commands: Commands;
  actions: TrackActions;
}

/** The ruler, labels and canvas stay in place, over a tall empty box that the browser scrolls. */
export function TrackArea(props: Props) {
  const { api, rows, view, range, search, glance, commands, actions } = props;
  const { pinned, main } = rows;
  const scroller = useRef<HTMLElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const surface = useSurface(scroller);
  const [pointer, setPointer] = useState<Point | null>(null);
  const [dragged, setDragged] = useState<Overlays["area"]>(null);

  const { event } = props.overlays;
  const focus = useMemo(() => {
    const row = event && main.locate(event);
    if (row && !row.hidden && !pinned.locate(event)) return { ...row, name: event.key + event.at };
    const block = event ? null : main.blocks.find(({ key }) => key === view.host);
    return block && !view.event ? { top: block.top, height: HOST_REVEALED, name: "host" } : null;
  }, [event, main, pinned]);
  const room = surface.height - RULER_HEIGHT - pinnedHeightOf(pinned, surface.height);
  const scroll = useScroll(scroller, { blocks: main.blocks, room, focus, outline: rows.hosts });
  useLayoutEffect(() => scroller.current?.focus(), []);

  const width = Math.max(surface.width - LABEL_WIDTH, 0);
  const scale = useMemo(() => ({ range, width }), [range, width]);
  const screen = useMemo(
    () => screenOf(pinned, main, surface.height, scroll.top),
    [pinned, main, surface.height, scroll.top],
  );
  const wanted = useMemo(() => screen.flatMap((pane) => pane.rows), [screen]);
  const { pictures, revision, busy, error } = usePictures(api, { rows: wanted, scale, search });
  useReport(error, actions.fail);

  const [, scrolled] = screen;
  const drawn = !busy && pictures.size > 0;
  useEffect(() => {
    if (drawn) rows.seen(scrolled.blocks);
  }, [drawn, scrolled]);
  glance.current.firstRow =
    scrolled.rows.find(
      (row) => row.top >= scroll.top && !row.counter && pictures.get(row.spec)?.runs.length,
    ) ?? null;

  const ruler = rulerFor(scale);
  useLayoutEffect(() => {
    const overlays = dragged ? { ...props.overlays, area: dragged } : props.overlays;
    const scene = { surface, scale, ruler, screen, pictures, overlays };
    if (canvas.current && width > 0) draw(canvas.current, scene);
  }, [scale, screen, props.overlays, dragged, revision, surface.theme, surface.pixelRatio]);

  function targetAt({ x, y }: Point) {
    const row = rowAt(screen, y);
    const picture = row && pictures.get(row.spec);
    const hit = picture && hitAt(picture, scale, x);
    return hit ? { row, hit } : null;
  }

  const handlers = usePointer({
    hover(point) {
      glance.current.pointer = point && point.x / width;
      setPointer(point);
    },
    click(point) {
      const target = targetAt(point);
      actions.pick(target && { row: target.row, range: target.hit.range });
    },
    select(from, to, done) {
      // A drag in the ruler takes every row.
      const ends = from.y < RULER_HEIGHT ? [rows.blocks[0], rows.blocks.at(-1)] : null;
      const [first, last] = ends ?? [blockAt(screen, from.y), blockAt(screen, to.y)];
      if (!first || !last) return;
      const until = timeAt(scale, Math.max(0, Math.min(to.x, width)));
      const during = between(timeAt(scale, from.x), until);
      const blocks = blocksFromTo(rows.blocks, [first.key, last.key]);
      setDragged(done ? null : { range: during, blocks });
      if (done) actions.selectArea(during, blocks);
    },
    move(dx, dy) {
      commands.pan(dx / width);
      if (dy !== 0) scroll.by(dy);
    },
    zoom(factor, point) {
      glance.current.pointer = point.x / width;
      commands.zoom(factor);
    },
  });

  const hovered = pointer && targetAt(pointer);
  const topHost = scroll.top > 0 ? scrolled.blocks[0]?.host : undefined;
  const short = useShortHost();
  return (
    <section
      ref={scroller}
      class="tracks"
      aria-label="Tracks"
      aria-busy={busy || props.pending || width === 0}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
      tabIndex={0}
      onScroll={scroll.onScroll}
    >
      <div style={{ height: surface.height + scroll.overflow }}>
        <div class="tracks-window" style={{ height: surface.height }}>
          <div class="track-labels" style={{ width: LABEL_WIDTH }}>
            <div class="ruler-corner" style={{ height: RULER_HEIGHT + 1 }}>
              <strong class="clipped" title={topHost}>
                {topHost && short(topHost)}
              </strong>
              {ruler.originNs > 0 && <span>{formatExactNs(ruler.originNs)}</span>}
            </div>
            {screen.map((pane, index) => (
              <Labels key={index} pane={pane} host={view.host} pins={view.pins} actions={actions} />
            ))}
          </div>
          <canvas
            ref={canvas}
            class={hovered && !hovered.row.counter ? "over-event" : undefined}
            style={{ width, height: surface.height }}
            {...handlers}
          />
          {main.blocks.length === 0 && (
            <p class="no-tracks muted">No track has all these words in its host, plane or name.</p>
          )}
          {hovered && (
            <Tooltip
              key={hovered.row.spec}
              api={api}
              search={search}
              {...hovered}
              point={{ x: LABEL_WIDTH + pointer.x, y: pointer.y }}
              area={surface}
            />
          )}
        </div>
      </div>
    </section>
  );
}

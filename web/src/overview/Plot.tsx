import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useTheme } from "../app/theme";
import { useServed } from "../ui/Link";
import {
  type Block,
  blockAround,
  blockBetween,
  type Cell,
  inside,
  moved,
  type Size,
} from "./cursor";
import { type Easel, easelOf } from "./paint";

interface Props extends Size {
  label: string;
  width: number;
  height: number;
  /** Memoise it: it is called whenever it changes. */
  paint(easel: Easel): void;
  /** Where the keyboard starts. */
  start: Cell;
  describe(cell: Cell): ComponentChildren;
  /** A sentence on what a cell stands for, or nothing. */
  remark: string;
  /** What a click and a drag do. Without a server they do nothing. */
  gestures: string;
  onOpen(cell: Cell): void;
  onZoom(block: Block | null): void;
  /** Labels, placed left of the canvas. */
  children: ComponentChildren;
  axis: ComponentChildren;
}

const LEAST_DRAG = 5;
const KEYS = "Arrows move, Enter opens the timeline, + zooms in and 0 shows all.";
const KEYS_THAT_READ = "Arrows move.";

/** A canvas of rows and columns that can be read, opened and zoomed by pointer or by keys. */
export function Plot(props: Props) {
  const { width, height, rows, columns, paint, onOpen, onZoom } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointed, setPointed] = useState<Cell | null>(null);
  const [press, setPress] = useState<{ cell: Cell; x: number; y: number } | null>(null);
  const cursor = pointed && inside(pointed, props);
  const theme = useTheme();
  const served = useServed();
  const keys = served ? KEYS : KEYS_THAT_READ;
  const hint =
    `${props.remark} ${served ? props.gestures : "Point at the picture for its figures."}`.trim();

  useLayoutEffect(() => {
    paint(easelOf(canvas.current as HTMLCanvasElement, width, height));
  }, [paint, width, height, theme]);

  const cellAt = ({ offsetX, offsetY }: PointerEvent) =>
    inside(
      {
        row: Math.floor((offsetY / height) * rows),
        column: Math.floor((offsetX / width) * columns),
      },
      props,
    );
  const onPointerDown = (event: PointerEvent) => {
    if (event.button !== 0 || !served) return;
    canvas.current?.setPointerCapture(event.pointerId);
    setPress({ cell: cellAt(event), x: event.clientX, y: event.clientY });
  };
  const onPointerUp = (event: PointerEvent) => {
    if (!press) return;
    setPress(null);
    if (Math.hypot(event.clientX - press.x, event.clientY - press.y) < LEAST_DRAG) {
      onOpen(press.cell);
    } else {
      onZoom(blockBetween(press.cell, cellAt(event)));
    }
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const from = cursor ?? props.start;
    const next = moved(from, event.key, event.shiftKey ? 10 : 1, props);
    if (next) setPointed(next);
    else if (!served) return;
    else if (event.key === "Enter") onOpen(from);
    else if (event.key === "+" || event.key === "=") onZoom(blockAround(from, props));
    else if (event.key === "0" || event.key === "-") onZoom(null);
    else return;
    event.preventDefault();
  };

  return (
    <div class="grid-plot">
      <div class="plot-labels">{props.children}</div>
      <div class="plot-area">
        <canvas
          ref={canvas}
          tabIndex={0}
          aria-label={`${props.label}. ${keys}`}
          style={{ width, height }}
          onPointerMove={(event) => setPointed(cellAt(event))}
          onPointerLeave={() => setPointed(null)}
          onPointerDown={onPointerDown}
          onPointerUp={onPointerUp}
          onPointerCancel={() => setPress(null)}
          onFocus={() => setPointed((old) => old ?? props.start)}
          onBlur={() => setPointed(null)}
          onKeyDown={onKeyDown}
        />
        {cursor && <Outline block={blockBetween(press?.cell ?? cursor, cursor)} size={props} />}
      </div>
      {props.axis}
      <p class="plot-readout clipped" aria-live="polite" title={keys}>
        {cursor ? props.describe(cursor) : <span class="muted">{hint}</span>}
      </p>
    </div>
  );
}

function Outline({ block: { rows, columns }, size }: { block: Block; size: Size }) {
  const percent = (part: number, whole: number) => `${(100 * part) / whole}%`;
  const style = {
    top: percent(rows.first, size.rows),
    height: percent(rows.last - rows.first + 1, size.rows),
    left: percent(columns.first, size.columns),
    width: percent(columns.last - columns.first + 1, size.columns),
  };
  return <div class="plot-cursor" style={style} />;
}

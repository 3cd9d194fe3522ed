import { useState } from "preact/hooks";
import type { Unit } from "../../api/tableData";
import type { Point, SeriesSet } from "../../api/tables";
import { formatCount, formatExactNs } from "../../ui/format";
import { formatCell } from "../../ui/table/cells";
import { Axes, MARGIN } from "./Axes";
import { Key, Tip } from "./Picture";
import { linearScale, roundTicks, type Scale } from "./scale";

export const PLOT_HEIGHT = 240;
const LEAST_DRAG = 4;
const PAINTS = [
  "accent",
  "collective",
  "input",
  "copy",
  "compile",
  "compute",
  "step",
  "line-strong",
];

export function paintOf(series: number): string {
  return `var(--${PAINTS[series % PAINTS.length]})`;
}

export interface SeriesShape {
  x: { column: string; title: string; isTime: boolean };
  y: { column: string; unit: Unit };
  /** A level holds until the next point. Otherwise points are dots. */
  isLevel: boolean;
}

interface Props {
  label: string;
  shape: SeriesShape;
  set: SeriesSet;
  names: string[];
  width: number;
  /** Null for everything. */
  onZoom(range: Point | null): void;
}

function pathOf(points: Point[], x: Scale, y: Scale, isLevel: boolean): string {
  const place = ([at, value]: Point) => [
    Math.max(x.at(at), x.start).toFixed(1),
    y.at(value).toFixed(1),
  ];
  if (!isLevel) {
    return points
      .flatMap((point) => (x.at(point[0]) < x.start ? [] : `M${place(point)}h0`))
      .join("");
  }
  const moves = points
    .map(place)
    .map(([at, level], index) => (index ? `H${at}V${level}` : `M${at},${level}`));
  return moves.length > 0 ? `${moves.join("")}H${x.end}` : "";
}

/** The level that holds at `at`, or the highest of the dots that are nearest to it. */
function valueAt(points: Point[], at: number, reach: number, isLevel: boolean): number | null {
  if (isLevel) return points.findLast(([x]) => x <= at)?.[1] ?? null;
  const near = points.filter(([x]) => Math.abs(x - at) <= reach).map(([, y]) => y);
  return near.length > 0 ? Math.max(...near) : null;
}

export function SeriesPlot({ label, shape, set, names, width, onZoom }: Props) {
  const [pointer, setPointer] = useState<number | null>(null);
  const [dragged, setDragged] = useState<number | null>(null);
  const { from, to, points, peaks } = set;
  const span = to - from;
  const highest =
    1.08 *
      Math.max(0, ...points.map((line) => line.reduce((most, [, y]) => Math.max(most, y), 0))) || 1;
  const right = width - MARGIN.right;
  const xTicks = roundTicks(from, to, Math.floor(width / 130), shape.x.isTime ? 0 : 1);
  const x = linearScale(from, to, MARGIN.left, right, xTicks);
  const y = linearScale(
    0,
    highest,
    PLOT_HEIGHT - MARGIN.bottom,
    MARGIN.top,
    roundTicks(0, highest, 5),
  );
  const perPixel = span / (right - MARGIN.left);
  const xAt = (pixel: number) => from + (pixel - MARGIN.left) * perPixel;
  const xText = (value: number) =>
    shape.x.isTime && value !== 0 ? formatExactNs(value * 1e6) : formatCount(Math.round(value));
  const yText = (value: number) => formatCell(value, shape.y.unit);

  const pixelOf = ({ clientX, currentTarget }: PointerEvent) =>
    Math.max(
      MARGIN.left,
      Math.min(clientX - (currentTarget as Element).getBoundingClientRect().left, right),
    );
  const onPointerDown = (event: PointerEvent) => {
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    setDragged(pixelOf(event));
  };
  const onPointerUp = (event: PointerEvent) => {
    const ends = [dragged ?? pixelOf(event), pixelOf(event)];
    const [low, high] = [Math.min(...ends), Math.max(...ends)];
    if (high - low >= LEAST_DRAG && span > 0) onZoom([xAt(low), xAt(high)]);
    setDragged(null);
  };
  const onKeyDown = ({ code, ctrlKey, metaKey }: KeyboardEvent) => {
    if (ctrlKey || metaKey) return;
    const moves: Record<string, Point> = {
      KeyW: [1, -1],
      KeyS: [-2, 2],
      KeyA: [-1, -1],
      KeyD: [1, 1],
    };
    const move = moves[code];
    if (move) onZoom([from + (move[0] * span) / 4, to + (move[1] * span) / 4]);
    else if (code === "Digit0") onZoom(null);
  };

  const readings = points.flatMap((line, index) => {
    const value =
      pointer === null ? null : valueAt(line, xAt(pointer), 6 * perPixel, shape.isLevel);
    return value === null ? [] : [{ index, value }];
  });
  return (
    <>
      <svg
        class="series-plot"
        width={width}
        height={PLOT_HEIGHT}
        role="application"
        aria-label={`${label}. W and S zoom, A and D pan, and 0 shows everything.`}
        tabindex={0}
        onPointerDown={onPointerDown}
        onPointerUp={onPointerUp}
        onPointerMove={(event) => setPointer(pixelOf(event))}
        onPointerLeave={() => setPointer(null)}
        onKeyDown={onKeyDown}
      >
        <Axes x={x} y={y} xTitle={shape.x.title} xText={xText} yText={yText} />
        {points
          .map((line, index) => (
            <path
              key={index}
              class={shape.isLevel ? "level" : "dots"}
              style={{ stroke: paintOf(index) }}
              d={pathOf(line, x, y, shape.isLevel)}
            />
          ))
          .reverse()}
        {peaks.map((peak, index) => {
          const [at, value] = [Number(peak[shape.x.column]), Number(peak[shape.y.column])];
          if (at < from || at > to) return null;
          return (
            <circle
              key={index}
              class="peak"
              cx={x.at(at)}
              cy={y.at(value)}
              r={5}
              style={{ stroke: paintOf(index) }}
            />
          );
        })}
        {pointer !== null && (
          <rect
            class="pointer"
            x={Math.min(pointer, dragged ?? pointer)}
            width={Math.abs(pointer - (dragged ?? pointer)) + 1}
            y={y.end}
            height={y.start - y.end}
          />
        )}
      </svg>
      {pointer !== null && dragged === null && readings.length > 0 && (
        <Tip x={pointer} y={MARGIN.top} width={width}>
          <p class="muted">{xText(xAt(pointer))}</p>
          {readings.map(({ index, value }) => (
            <p key={index}>
              <Key paint={paintOf(index)}>{names[index]}</Key> <strong>{yText(value)}</strong>
            </p>
          ))}
        </Tip>
      )}
    </>
  );
}

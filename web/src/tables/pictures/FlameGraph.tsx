import { useMemo, useRef, useState } from "preact/hooks";
import type { Row } from "../../api/tableData";
import { formatCount } from "../../ui/format";
import { formatCell, numberIn, textIn } from "../../ui/table/cells";
import { useWidth } from "../../ui/useWidth";
import { type Box, boxesOf, type Frame, framesOf, neighbourOf } from "./flame";
import { Key, Picture, type PictureProps, Tip, useRows } from "./Picture";

const ROW_HEIGHT = 22;
const LEAST_PIXELS = 2;
const LEAST_NAMED_PIXELS = 24;

/** Each is one of the theme's colours. That of collectives is kept for communication. */
const COLOUR_OF_PASS: Record<string, string> = {
  forward: "compute",
  backward: "transfer",
  recomputation: "copy",
  optimizer: "input",
  other: "other",
};

const nameOf = ({ row }: Frame) => (row ? (textIn(row, "name") ?? "") : "all ops");
const colourOf = ({ row }: Frame) => (row ? (COLOUR_OF_PASS[`${row.pass}`] ?? "other") : "step");
const communicationOf = ({ row }: Frame) => (row && numberIn(row, "communication_us")) ?? 0;
const formatUs = (us: number) => formatCell(us, "microseconds");
/** Unlike a row's id, it means the same layer under other hosts or steps. */
const keyOf = ({ row }: Frame) => (row ? `${row.pass}/${row.layer ?? ""}` : "");

const NO_ROWS: Row[] = [];

export function FlameGraph({ view }: PictureProps) {
  const resource = useRows(view, {});
  return (
    <Picture
      title="Flame graph"
      resource={resource}
      remark="All rows, as wide as their time. Click or Enter zooms in, and Esc out; arrows move."
    >
      <Flame
        rows={resource.data?.rows ?? NO_ROWS}
        zoom={view.params.get("zoom")}
        onZoom={(zoom) => view.update({ zoom }, "push")}
      />
    </Picture>
  );
}

interface FlameProps {
  /** Of the table `layers`. */
  rows: Row[];
  /** Names the frame that takes the whole width. */
  zoom: string | null;
  onZoom(zoom: string): void;
}

export function Flame({ rows, zoom: zoomKey, onZoom }: FlameProps) {
  const frames = useMemo(() => framesOf(rows), [rows]);
  const [root] = frames;
  const { ref, width } = useWidth();
  const zoomed = frames.find((frame) => keyOf(frame) === zoomKey) ?? root;
  const boxes = useMemo(
    () => (root.time > 0 && width > 0 ? boxesOf(zoomed, LEAST_PIXELS / width) : []),
    [zoomed, width],
  );
  const [pointed, setPointed] = useState<Frame | null>(null);
  const [focused, setFocused] = useState<Frame | null>(null);
  const buttons = useRef(new WeakMap<Frame, HTMLElement>()).current;
  const boxOf = (wanted: Frame | null) => boxes.find(({ frame }) => frame === wanted);
  const tabStop = boxOf(focused)?.frame ?? zoomed;
  const tip = boxOf(pointed);

  const zoom = (frame: Frame | null) => frame && onZoom(keyOf(frame));
  function onKey(event: KeyboardEvent, frame: Frame) {
    if (event.altKey || !/^(Arrow|Escape)/.test(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") zoom(zoomed.parent);
    const next = event.key === "Escape" ? zoomed : neighbourOf(boxes, frame, event.key);
    if (next) buttons.get(next)?.focus();
  }

  const draw = ({ frame, left, width: share }: Box) => (
    <button
      key={frame.row?.id ?? "root"}
      ref={(button) => {
        if (button) buttons.set(frame, button);
      }}
      type="button"
      class={frame.depth < zoomed.depth ? "above" : undefined}
      style={{
        left: `${100 * left}%`,
        width: `${100 * share}%`,
        top: frame.depth * ROW_HEIGHT,
        height: ROW_HEIGHT,
        "--fill": `var(--${colourOf(frame)})`,
        "--ink": `var(--${colourOf(frame)}-ink)`,
      }}
      tabIndex={frame === tabStop ? 0 : -1}
      aria-label={`${nameOf(frame)}, ${formatUs(frame.time)}`}
      aria-current={frame === zoomed}
      onClick={() => zoom(frame === zoomed ? frame.parent : frame)}
      onKeyDown={(event) => onKey(event, frame)}
      onFocus={() => {
        setFocused(frame);
        setPointed(frame);
      }}
      onBlur={() => setPointed(null)}
      onPointerEnter={() => setPointed(frame)}
      onPointerLeave={() => setPointed(null)}
    >
      {share * width >= LEAST_NAMED_PIXELS && <span class="clipped">{nameOf(frame)}</span>}
      {communicationOf(frame) > 0 && (
        <i style={{ width: `${(100 * communicationOf(frame)) / frame.time}%` }} />
      )}
    </button>
  );

  const levels = boxes.reduce((most, { frame }) => Math.max(most, frame.depth + 1), 0);
  return (
    <>
      <div ref={ref} class="flame" style={{ height: levels * ROW_HEIGHT }}>
        {boxes.map(draw)}
        {tip && (
          <Tip
            x={(tip.left + tip.width / 2) * width}
            y={(tip.frame.depth + 1) * ROW_HEIGHT + 4}
            width={width}
          >
            <Facts frame={tip.frame} all={root.time} />
          </Tip>
        )}
      </div>
      <p class="legend">
        {root.children.map((pass) => (
          <Key key={nameOf(pass)} paint={`var(--${colourOf(pass)})`}>
            {nameOf(pass)}
          </Key>
        ))}
        {root.children.some(communicationOf) && (
          <Key paint="var(--collective)">the part in collectives</Key>
        )}
      </p>
    </>
  );
}

function Facts({ frame, all }: { frame: Frame; all: number }) {
  const { row, time, children } = frame;
  const [self, flops, repeats] = ["self_us", "flops", "repeats"].map(
    (column) => (row && numberIn(row, column)) ?? 0,
  );
  const layer = row && textIn(row, "layer");
  const lines = [
    `${formatUs(time)}, ${formatCell(time / all, "share")} of all ops’ time`,
    self && children.length > 0 && `${formatUs(self)} outside its sublayers`,
    communicationOf(frame) && `${formatUs(communicationOf(frame))} in collectives`,
    flops && `Known FLOPs: ${formatCell(flops, "large_count")}`,
    repeats && repeats > 1 && `The sum of ${formatCount(repeats)} repeats`,
  ];
  return (
    <>
      <strong>{layer ? `${layer} (${row.pass})` : nameOf(frame)}</strong>
      {lines.map((line) => (line ? <div key={line}>{line}</div> : null))}
    </>
  );
}

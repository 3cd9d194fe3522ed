import { useCallback } from "preact/hooks";
import type { Bar, Span } from "../api/overview";

import { formatMs } from "../ui/format";
import { CATEGORY_NAMES } from "../ui/Swatch";
import { joinSpans } from "./cursor";

import { Plot } from "./Plot";
import { type Easel, paintBars, topOf } from "./paint";
import { segmentsOf } from "./segments";

const HEIGHT = 112;
const LEAST_TICK_GAP = 70;

interface Props {
  bars: Bar[];
  width: number;
  onOpen(bar: Bar): void;
  onZoom(steps: string | null): void;
}

export function StepChart({ bars, width, onOpen, onZoom }: Props) {
  const topMs = topOf(bars);
  const paint = useCallback((easel: Easel) => paintBars(easel, bars, topMs), [bars, topMs]);
  const periods = bars.map(({ period_ms }) => period_ms);
  const binned = bars.some(({ first, last }) => last > first);
  return (
    <Plot
      label="Step time"
      width={width}
      height={HEIGHT}
      rows={1}
      columns={bars.length}
      paint={paint}
      start={{ row: 0, column: periods.indexOf(Math.max(...periods)) }}
      describe={({ column }) => <Readout bar={bars[column] as Bar} />}
      remark={binned ? "Each bar is the slowest of its steps." : ""}
      gestures="Click a step to explain it, or drag to zoom."
      onOpen={({ column }) => onOpen(bars[column] as Bar)}
      onZoom={(block) => onZoom(block && joinSpans(bars, block.columns))}
      axis={<StepAxis columns={bars} width={width} />}
    >
      {[1, 0.5, 0].map((share) => (
        <span key={share} class="muted" style={{ top: HEIGHT * (1 - share) }}>
          {formatMs(share * topMs)}
        </span>
      ))}
    </Plot>
  );
}

function Readout({ bar }: { bar: Bar }) {
  const parts = segmentsOf(bar.breakdown, bar.wait_ms).sort((a, b) => b.ms - a.ms);
  return (
    <>
      <strong>
        Step {bar.step}: {formatMs(bar.period_ms)}
      </strong>
      {bar.last > bar.first && `, the slowest of ${bar.first}–${bar.last}`}
      {!bar.has_period && ", the last, so without what follows it"}
      {!bar.counted && ", not counted: cut short, or missing on some host"}
      {parts.map(({ category, ms }) => ` · ${CATEGORY_NAMES[category]} ${formatMs(ms)}`)}
    </>
  );
}

export function StepAxis({ columns, width }: { columns: Span[]; width: number }) {
  const every = Math.ceil((LEAST_TICK_GAP * columns.length) / width);
  return (
    <div class="plot-axis muted" style={{ width }} aria-hidden="true">
      {columns.map(
        ({ first }, index) =>
          index % every === 0 && (
            <span key={first} style={{ left: (width * (index + 0.5)) / columns.length }}>
              {first}
            </span>
          ),
      )}
    </div>
  );
}

import { useState } from "preact/hooks";
import type { Row } from "../../api/tableData";
import { formatCount } from "../../ui/format";
import { formatCell, numberIn } from "../../ui/table/cells";
import { useWidth } from "../../ui/useWidth";
import { leadsOf } from "../leads";
import { Axes, MARGIN } from "./Axes";
import { Key, Picture, type PictureProps, Tip, useRows } from "./Picture";
import { logScale } from "./scale";

const HEIGHT = 380;
const MOST_OPS = 500;
// The table below reaches the others by keyboard.
const TAB_STOPS = 10;
const RATE = "normalized_gflop_per_s";
const PATHS: Record<string, string> = {
  hbm: "HBM",
  cmem_read: "CMEM read",
  cmem_write: "CMEM write",
  vmem_read: "VMEM read",
  vmem_write: "VMEM write",
};
const BOUNDS = [
  { label: "Bound by compute", paint: "var(--compute)" },
  { label: "Bound by HBM", paint: "var(--collective)" },
  { label: "Bound by on-chip memory", paint: "var(--copy)" },
  { label: "No peak is known", paint: "var(--step)" },
];

function boundOf({ bound_by: bound }: Row) {
  return BOUNDS[bound === null ? 3 : bound === "compute" ? 0 : bound === "HBM" ? 1 : 2];
}

/** From giga-units a second. */
function rateText(rate: number, unit: string): string {
  return `${formatCell(rate * 1e9, "large_count").replace(/\d$/, "$& ")}${unit}/s`;
}

interface Roof {
  path: string;
  rate: number;
}

export function Roofline({ view, filter }: PictureProps) {
  const { ref, width } = useWidth();
  const path = Object.keys(PATHS).find((each) => each === view.params.get("memory"));
  const intensity = `${path ? `${path}_` : ""}flops_per_byte`;
  const whole = useRows(view, { filter: "scope=all" }).data?.rows[0];
  // A number must not come last, or the filter's first word could be read as its unit.
  const drawable = `${intensity}>0 ${RATE}>0 scope=op ${filter}`;
  const resource = useRows(view, { filter: drawable, sort: "-self_us", limit: MOST_OPS });
  const { rows = [], matching = 0 } = resource.data ?? {};
  const ops = rows.filter((op) => Number(op[intensity]) > 0);
  const roofs = Object.keys(PATHS)
    .map((each) => ({ path: each, rate: Number(whole?.[`peak_${each}_gb_per_s`]) }))
    .filter(({ rate }) => rate > 0);

  const which =
    matching > rows.length ? `The ${rows.length} longest of ${formatCount(matching)} ops` : "Ops";
  const controls = roofs.length > 1 && (
    <label>
      <span class="muted">Bytes of</span>
      <select
        value={path ?? ""}
        onChange={(event) => view.update({ memory: event.currentTarget.value })}
      >
        <option value="">All memory</option>
        {roofs.map((roof) => (
          <option key={roof.path} value={roof.path}>
            {PATHS[roof.path]}
          </option>
        ))}
      </select>
    </label>
  );
  return (
    <Picture
      title="Roofline"
      resource={resource}
      remark={`${which} that have FLOPs and bytes, for one device. Area is self time.`}
      filter={filter}
      controls={controls}
    >
      <div class="plot" ref={ref} style={{ height: HEIGHT }}>
        {resource.data && whole && (
          <Plot
            {...{ width, ops, whole, intensity }}
            roofs={roofs.filter((roof) => !path || roof.path === path)}
            hrefOf={(op) => leadsOf(view, op)[0]?.href}
          />
        )}
      </div>
      <p class="legend">
        {BOUNDS.filter((bound) => ops.some((op) => boundOf(op) === bound)).map(
          ({ label, paint }) => (
            <Key key={label} paint={paint}>
              {label}
            </Key>
          ),
        )}
        {whole && Number(whole[intensity]) > 0 && <span>◆ All of the devices’ time</span>}
      </p>
    </Picture>
  );
}

interface PlotProps {
  width: number;
  ops: Row[];
  whole: Row;
  /** The column on the x axis. */
  intensity: string;
  roofs: Roof[];
  hrefOf(op: Row): string | undefined;
}

function Plot({ width, ops, whole, intensity, roofs, hrefOf }: PlotProps) {
  const [pointed, setPointed] = useState<Row | null>(null);
  const peak = numberIn(whole, "peak_gflop_per_s");
  const column = (name: string) => [whole, ...ops].map((row) => Number(row[name]));
  const ridges = roofs.map(({ rate }) => (peak ?? 0) / rate);
  const x = logScale(
    [...column(intensity), ...ridges.flatMap((ridge) => [ridge / 4, ridge * 2])],
    MARGIN.left,
    width - MARGIN.right,
  );
  const y = logScale(
    [...column(RATE), peak ?? 0, (peak ?? 0) / 20],
    HEIGHT - MARGIN.bottom,
    MARGIN.top,
  );
  const placeOf = (row: Row) => ({ x: x.at(Number(row[intensity])), y: y.at(Number(row[RATE])) });
  const longest = Math.max(...ops.map((op) => Number(op.self_us))) || 1;

  // Roofs may lie close together, so labels are spread along them, and those of writes go below.
  const slope = ({ path, rate }: Roof, index: number) => {
    const [low, high] = [Math.max(x.low, y.low / rate), Math.min(x.high, (peak ?? y.high) / rate)];
    if (low >= high) return null;
    const d = `M${x.at(low)},${y.at(low * rate)}L${x.at(high)},${y.at(high * rate)}`;
    return (
      <g key={path} class={path === "hbm" ? "roof" : "roof minor"}>
        <path id={`roof-${path}`} d={d} />
        <text dy={path.endsWith("write") ? 13 : -5}>
          <textPath href={`#roof-${path}`} startOffset={`${4 + (80 * index) / roofs.length}%`}>
            {PATHS[path]} {rateText(rate, "B")}
          </textPath>
        </text>
      </g>
    );
  };
  const pointing = (row: Row) => ({
    onPointerEnter: () => setPointed(row),
    onPointerLeave: () => setPointed(null),
    onFocus: () => setPointed(row),
    onBlur: () => setPointed(null),
  });
  const all = placeOf(whole);
  return (
    <>
      <svg width={width} height={HEIGHT} aria-label="Ops by intensity and rate">
        <Axes
          {...{ x, y }}
          xTitle="FLOPs for each byte"
          xText={(value) => formatCell(value, "large_count")}
          yText={(value) => rateText(value, "FLOP")}
        />
        {roofs.map(slope)}
        {peak !== null && (
          <g class="roof">
            <path
              d={`M${ridges.length > 0 ? x.at(Math.min(...ridges)) : x.start},${y.at(peak)}H${x.end}`}
            />
            <text x={x.end - 4} y={y.at(peak) - 5} text-anchor="end">
              Peak {rateText(peak, "FLOP")}
            </text>
          </g>
        )}
        {ops.map((op, index) => (
          <a
            key={index}
            class="roofline-op"
            href={hrefOf(op)}
            aria-label={`${op.op}`}
            tabindex={index < TAB_STOPS ? 0 : -1}
            {...pointing(op)}
          >
            <circle
              cx={placeOf(op).x}
              cy={placeOf(op).y}
              r={Math.max(3, 18 * Math.sqrt(Number(op.self_us) / longest))}
              style={{ fill: boundOf(op)?.paint }}
            />
          </a>
        ))}
        {Number.isFinite(all.x + all.y) && (
          <path
            class="roofline-whole"
            d={`M${all.x},${all.y - 6}l6,6l-6,6l-6,-6z`}
            {...pointing(whole)}
          />
        )}
      </svg>
      {pointed && (
        <Tip x={placeOf(pointed).x} y={Math.min(placeOf(pointed).y, HEIGHT - 110)} width={width}>
          <OpFacts op={pointed} intensity={intensity} />
        </Tip>
      )}
    </>
  );
}

function OpFacts({ op, intensity }: { op: Row; intensity: string }) {
  return (
    <>
      <p class="clipped">
        <strong>{op.op ?? "All of the devices’ time"}</strong>{" "}
        <span class="muted">{op.program}</span>
      </p>
      <p>
        {formatCell(op.self_us, "microseconds")} of self time, {formatCell(op.share, "share")} of
        all
      </p>
      <p>
        {rateText(Number(op[RATE]), "FLOP")} at {formatCell(op[intensity], "decimal")} FLOPs a byte
      </p>
      {op.bound_by && (
        <p>
          {formatCell(op.efficiency, "share")} of the peak of {op.bound_by}
        </p>
      )}
      <p class="muted clipped">{op.source}</p>
    </>
  );
}

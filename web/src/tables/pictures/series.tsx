// Pictures of tables that may have millions of rows, which the server thins to the plot's width.
import type { Row } from "../../api/tableData";
import { getSeries } from "../../api/tables";
import { useResource } from "../../api/useResource";
import { timelineLink } from "../../timeline/link";
import { formatCount } from "../../ui/format";
import { useShortHost } from "../../ui/HostNames";
import { formatCell, numberIn, textIn } from "../../ui/table/cells";
import { equalsFilter } from "../../ui/table/terms";
import { useSettled } from "../../ui/useSettled";
import { useWidth } from "../../ui/useWidth";
import { type Lead, leadsOf, momentHref } from "../leads";
import { tableHref } from "../link";
import { queryOf } from "../view";
import { Key, Picture, type PictureProps } from "./Picture";
import { PLOT_HEIGHT, paintOf, SeriesPlot, type SeriesShape } from "./SeriesPlot";

const TIME = { column: "start_ms", title: "Time since the session began", isTime: true };
const WIDEST = 4096;

interface Props extends PictureProps {
  title: string;
  /** The table that is drawn, which need not be the view's. */
  source: string;
  shape: SeriesShape;
  by: string[];
  /** Which of equal peaks the related tables describe. By default the last. */
  firstPeak?: boolean;
  nameOf(peak: Row): string;
  peakText(peak: Row): string;
  leadsOf(peak: Row): Lead[];
}

function parseZoom(text: string | null) {
  const [from = Number.NaN, to = Number.NaN] = text?.split("..").map(Number.parseFloat) ?? [];
  return from < to && Math.max(-from, to) < 1e15 ? { from, to } : null;
}

function SeriesPicture(props: Props) {
  const { view, title, source, shape, by } = props;
  const { ref, width } = useWidth();
  const zoom = parseZoom(view.params.get("zoom"));
  const filter = props.filter.trim();
  // A level with some of its changes left out would be a line, and a peak, that never was.
  const isWhole = shape.isLevel && filter !== "";
  const query = {
    ...queryOf(view, isWhole ? view.table.name : source),
    filter,
    whole: isWhole ? source : null,
    x: shape.x.column,
    y: shape.y.column,
    by: by.join(","),
    first_peak: props.firstPeak ? 1 : null,
    width: Math.min(useSettled(width) || width, WIDEST),
    ...zoom,
  };
  const resource = useResource(
    async (signal) => (width > 0 ? getSeries(query, signal) : null),
    JSON.stringify([query, view.revision]),
  );
  const set = resource.data;
  const names = set?.peaks.map(props.nameOf) ?? [];
  const setZoom = (range: number[] | null) =>
    view.update(
      { zoom: range?.map((end) => Number(end.toPrecision(12))).join("..") ?? null },
      "push",
    );
  const remarks = [
    isWhole && "The filter chooses the lines; each is drawn whole.",
    set &&
      set.count > names.length &&
      `The ${names.length} highest of ${formatCount(set.count)}; filter the rows to see others.`,
    "Drag to zoom.",
  ];
  const controls = zoom && (
    <>
      {shape.x.isTime && (
        <a
          href={timelineLink(view.session, {
            range: { start: zoom.from * 1e6, end: zoom.to * 1e6 },
          })}
        >
          This stretch in the timeline
        </a>
      )}
      <button type="button" onClick={() => setZoom(null)}>
        Show everything
      </button>
    </>
  );
  return (
    <Picture
      title={title}
      resource={resource}
      filter={isWhole ? "" : filter}
      remark={remarks.filter(Boolean).join(" ")}
      controls={controls}
    >
      <div class="plot" ref={ref} style={{ height: PLOT_HEIGHT }}>
        {set?.count === 0 && (
          <p class="nothing-drawn">
            No row {filter && "that passes the filter "}has a value to draw.
          </p>
        )}
        {set && set.count > 0 && (
          <SeriesPlot
            label={title}
            shape={shape}
            set={set}
            names={names}
            width={width}
            onZoom={setZoom}
          />
        )}
      </div>
      <ul class="series-keys">
        {set?.peaks.map((peak, index) => (
          <li key={index}>
            <Key paint={paintOf(index)}>{names[index]}</Key>
            <span>{props.peakText(peak)}</span>
            <span>
              {props.leadsOf(peak).map(({ label, href }) => (
                <a key={label} href={href}>
                  {label}
                </a>
              ))}
            </span>
          </li>
        ))}
      </ul>
    </Picture>
  );
}

function toMoment(session: string, row: Row): Lead[] {
  const href = momentHref(session, row);
  return href ? [{ label: "Timeline", href }] : [];
}

export function AllocatorMemory(props: PictureProps) {
  const { view } = props;
  const { steps } = view.selection;
  const short = useShortHost();
  const peakText = (peak: Row) => {
    const [used, free] = [numberIn(peak, "used_bytes") ?? 0, numberIn(peak, "free_bytes")];
    const capacity = free === null ? "" : ` of ${formatCell(used + free, "bytes")}`;
    return `Peak ${formatCell(used, "bytes")}${capacity}${steps ? " in the chosen steps" : ""}`;
  };
  const leads = (peak: Row) => [
    ...leadsOf(view, peak).filter(({ href }) => href.includes("name=memory_peak&")),
    ...toMoment(view.session, peak),
  ];
  return (
    <SeriesPicture
      {...props}
      title="Memory in use"
      source="memory"
      shape={{ x: TIME, y: { column: "used_bytes", unit: "bytes" }, isLevel: true }}
      by={["host", "allocator"]}
      nameOf={({ host, allocator }) => `${short(String(host))} · ${allocator}`}
      peakText={peakText}
      leadsOf={leads}
    />
  );
}

export function ProgramMemory(props: PictureProps) {
  const { session, selection } = props.view;
  const x = { column: "position", title: "Position in the program’s order", isTime: false };
  const leads = (peak: Row) => {
    const filter = equalsFilter("memory_space", Number(peak.memory_space));
    return [
      {
        label: "What fills the peak",
        href: tableHref(session, "buffers", { ...selection, filter }),
      },
    ];
  };
  return (
    <SeriesPicture
      {...props}
      title="Memory that the compiler planned"
      source="program_memory"
      shape={{ x, y: { column: "bytes", unit: "bytes" }, isLevel: true }}
      by={["memory_space"]}
      firstPeak
      nameOf={({ memory_space }) => `Memory space ${memory_space}`}
      peakText={(peak) => `Peak ${formatCell(peak.bytes, "bytes")}`}
      leadsOf={leads}
    />
  );
}

export function RequestLatencies(props: PictureProps) {
  const slowest = props.filter.trim() ? "Slowest that passes the filter:" : "Slowest";
  return (
    <SeriesPicture
      {...props}
      title="Latency of each request"
      source="requests"
      shape={{ x: TIME, y: { column: "latency_ms", unit: "milliseconds" }, isLevel: false }}
      by={["model"]}
      nameOf={(peak) => textIn(peak, "model") ?? "Requests"}
      peakText={(peak) =>
        `${slowest} ${formatCell(peak.latency_ms, "milliseconds")}, on ${peak.host}`
      }
      leadsOf={(peak) => toMoment(props.view.session, peak)}
    />
  );
}

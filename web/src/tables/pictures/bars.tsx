import type { Row } from "../../api/tableData";
import { formatBytes, formatCount, formatMs } from "../../ui/format";
import { numberIn, textIn } from "../../ui/table/cells";
import { leadsOf, momentHref } from "../leads";
import { Picture, type PictureProps, useRows } from "./Picture";

const MOST_COLLECTIVES = 10;
const MOST_LATENCIES = 16;

/** `fill` names one of the theme's fills. */
interface Part {
  label: string;
  fill: string;
  of(row: Row): number;
}

interface Props {
  parts: Part[];
  rows: Row[];
  nameOf(row: Row): string;
  hrefOf?(row: Row): string | null | undefined;
  /** Without it, the parts are times in milliseconds. */
  format?(value: number): string;
}

function Bars({ parts, rows, nameOf, hrefOf, format = formatMs }: Props) {
  const totalOf = (row: Row) => parts.reduce((sum, part) => sum + part.of(row), 0);
  const longest = Math.max(...rows.map(totalOf)) || 1;
  const bar = (row: Row, index: number) => {
    const shown = parts.filter((part) => part.of(row) > 0);
    const describe = (part: Part) => `${part.label}: ${format(part.of(row))}`;
    return (
      <li key={index}>
        <a class="clipped" href={hrefOf?.(row) ?? undefined} title={nameOf(row)}>
          {nameOf(row)}
        </a>
        <span class="number">{format(totalOf(row))}</span>
        <span class="parts" role="img" aria-label={shown.map(describe).join(", ")}>
          {shown.map((part) => (
            <i
              key={part.label}
              class={`fill-${part.fill}`}
              style={{ width: `${(100 * part.of(row)) / longest}%` }}
              title={describe(part)}
            />
          ))}
        </span>
      </li>
    );
  };
  return (
    <>
      <ul class="part-bars">{rows.map(bar)}</ul>
      <p class="legend">
        {parts
          .filter((part) => parts.length > 1 && rows.some((row) => part.of(row) > 0))
          .map(({ label, fill }) => (
            <span key={label} class="swatch">
              <i class={`fill-${fill}`} />
              {label}
            </span>
          ))}
      </p>
    </>
  );
}

function part(column: string, label: string, fill: string): Part {
  return { label, fill, of: (row) => numberIn(row, column) ?? 0 };
}

function unmatchedMs(row: Row): number {
  if (row.matched === row.count) return 0;
  return Math.max(0, Number(row.total_ms) - Number(row.transfer_ms) - Number(row.waiting_ms));
}

const COLLECTIVE_PARTS: Part[] = [
  part("transfer_ms", "Transfer", "collective"),
  part("waiting_ms", "Waiting for the last member", "waiting"),
  {
    label: "Unknown: the rest of the group did not record the call",
    fill: "other",
    of: unmatchedMs,
  },
];

export function CollectiveBars({ view, filter }: PictureProps) {
  const resource = useRows(view, { filter, sort: "-total_ms", limit: MOST_COLLECTIVES });
  const { rows = [], matching = 0 } = resource.data ?? {};
  const some =
    matching > rows.length ? ` The ${rows.length} longest of ${formatCount(matching)}.` : "";
  return (
    <Picture
      title="Transfer against waiting"
      resource={resource}
      filter={filter}
      remark={`Summed over calls and devices.${some}`}
    >
      <Bars
        parts={COLLECTIVE_PARTS}
        rows={rows}
        nameOf={(row) => textIn(row, "op") ?? ""}
        hrefOf={(row) => leadsOf(view, row).findLast(({ column }) => column === "op")?.href}
      />
    </Picture>
  );
}

const LATENCY_PARTS = [
  part("pre_ms", "Before the first op", "input"),
  part("batch_wait_ms", "Waiting for a batch", "waiting"),
  part("launch_ms", "Launch", "step"),
  part("h2d_ms", "Host to device", "copy"),
  part("compute_ms", "Compute", "compute"),
  part("d2h_ms", "Device to host", "transfer"),
  part("post_ms", "After the last op", "compile"),
  part("other_ms", "Other", "other"),
];

export function LatencyBars({ view, filter }: PictureProps) {
  const resource = useRows(view, { filter, limit: MOST_LATENCIES });
  const { rows = [], matching = 0 } = resource.data ?? {};
  const remark =
    matching > rows.length && `The first ${rows.length} of ${formatCount(matching)} rows.`;
  return (
    <Picture title="What latency is made of" resource={resource} filter={filter} remark={remark}>
      <Bars
        parts={LATENCY_PARTS}
        rows={rows}
        nameOf={({ model, statistic }) => (model ? `${model} · ${statistic}` : `${statistic}`)}
        hrefOf={(row) => momentHref(view.session, row)}
      />
    </Picture>
  );
}

const MEMORY_PARTS = [part("bytes", "At the peak", "compute")];

export function MemoryBars({ view }: PictureProps) {
  const resource = useRows(view, { filter: "depth=0" });
  return (
    <Picture title="Memory by kind" resource={resource} remark="On one device, at its peak.">
      <Bars
        parts={MEMORY_PARTS}
        rows={resource.data?.rows ?? []}
        nameOf={(row) => textIn(row, "name") ?? ""}
        format={formatBytes}
      />
    </Picture>
  );
}

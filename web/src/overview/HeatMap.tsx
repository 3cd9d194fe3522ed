import { useCallback, useMemo, useState } from "preact/hooks";
import { getMoment, type Heat } from "../api/overview";
import type { Report } from "../api/types";
import { useResource } from "../api/useResource";
import { rangeAround, timelineLink } from "../timeline/link";
import { Failure } from "../ui/Failure";
import { countOf, formatMs } from "../ui/format";
import { useShortHost } from "../ui/HostNames";
import { Link } from "../ui/Link";
import { type Cell, joinSpans } from "./cursor";
import { hottestCell, labelledRows, MEASURE_NAMES } from "./heat";
import { hostHref } from "./links";
import { Plot } from "./Plot";
import { type Easel, paintHeat } from "./paint";
import { StepAxis } from "./StepChart";

export const MOST_ROWS = 80;
const MOST_HEIGHT = 320;
const LABEL_HEIGHT = 18;

interface Props {
  report: Report;
  heat: Heat;
  hostAt(index: number): string | undefined;
  width: number;
  onZoom(steps: string | null, places: string | null): void;
}

export function HeatMap({ report, heat, hostAt, width, onZoom }: Props) {
  const { rows, columns } = heat;
  const paint = useCallback((easel: Easel) => paintHeat(easel, heat), [heat]);
  const start = useMemo(() => hottestCell(heat), [heat]);
  const { open, opening } = useStepOpener(report.session);
  const short = useShortHost();
  const rowHeight = Math.min(LABEL_HEIGHT, Math.floor(MOST_HEIGHT / rows.length));
  const stragglers = new Map(report.stragglers.map((straggler) => [straggler.host, straggler]));
  const nameOf = (host: number | null | undefined) => hostAt(host ?? -1) ?? "";
  const worstIn = ({ row, column }: Cell) => ({
    host: nameOf(rows[row]?.hosts[column]),
    step: rows[row]?.steps[column] ?? null,
    ms: rows[row]?.values_ms[column] ?? null,
  });

  const describe = (cell: Cell) => {
    const { host, step, ms } = worstIn(cell);
    if (ms === null) return "Not measured: the step is cut short, or some host lacks it.";
    const { first = 0, last = 0 } = rows[cell.row] ?? {};
    const steps = columns[cell.column];
    const among = [
      last > first && countOf(last - first + 1, "host"),
      steps && steps.last > steps.first && `steps ${steps.first}–${steps.last}`,
    ].filter(Boolean);
    return (
      <>
        <strong>
          {short(host)}, step {step}: {formatMs(ms)}
        </strong>
        {among.length > 0 && `, the most of ${among.join(" and ")}`}
      </>
    );
  };
  const binned = [...rows, ...columns].some(({ first, last }) => last > first);

  return (
    <>
      <Plot
        label={`${MEASURE_NAMES[heat.measure]} by host and step`}
        width={width}
        height={rowHeight * rows.length}
        rows={rows.length}
        columns={columns.length}
        paint={paint}
        start={start}
        describe={describe}
        remark={binned ? "Each cell shows the most of its hosts and steps." : ""}
        gestures="Click a cell to open it on the timeline, or drag to zoom."
        onOpen={(cell) => {
          const { host, step } = worstIn(cell);
          if (step !== null) open(host, step);
        }}
        onZoom={(block) =>
          onZoom(block && joinSpans(columns, block.columns), block && joinSpans(rows, block.rows))
        }
        axis={<StepAxis columns={columns} width={width} />}
      >
        {labelledRows(rows, LABEL_HEIGHT / rowHeight).map((row) => {
          const host = nameOf(rows[row]?.host);
          return (
            <Link
              key={host}
              class={stragglers.has(host) ? "tag clipped" : "quiet muted clipped"}
              style={{ top: rowHeight * (row + 0.5) }}
              href={hostHref(report.session, host, stragglers.get(host))}
              tabIndex={-1}
              title={host}
            >
              {short(host)}
            </Link>
          );
        })}
      </Plot>
      <Failure what="That step could not be opened." of={opening} />
    </>
  );
}

/** A cell does not hold its step's times, which would double the map's size, so they are asked for. */
function useStepOpener(session: string) {
  const [wanted, setWanted] = useState<{ host: string; step: number } | null>(null);
  const opening = useResource(async (signal) => {
    if (!wanted) return;
    const { start_ms, period_ms } = await getMoment({ session, ...wanted }, signal);
    const range = rangeAround(start_ms, period_ms);
    location.assign(timelineLink(session, { host: wanted.host, range }));
  }, session);
  const open = (host: string, step: number) => {
    setWanted({ host, step });
    opening.reload();
  };
  return { open, opening };
}

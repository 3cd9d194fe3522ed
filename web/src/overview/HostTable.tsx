import { useMemo } from "preact/hooks";
import type { Cell, Column, Row, Unit } from "../api/tableData";
import type { HostReport, Report, Straggler } from "../api/types";
import type { UpdateParams } from "../app/history";
import { Failure } from "../tables/Failure";
import { tableHref } from "../tables/link";
import { FilterBox } from "../ui/FilterBox";
import { matches } from "../ui/filter";
import { formatCount, formatMs, formatShare } from "../ui/format";
import { useShortHost } from "../ui/HostNames";
import { IfServed, Link, useServed } from "../ui/Link";
import { Legend } from "../ui/Swatch";
import { SortHeading } from "../ui/table/SortHeading";
import { parseTableState, type TableState, tableStateChanges } from "../ui/table/state";
import { useArranged } from "../ui/table/useArranged";
import { useShortList } from "../ui/useShortList";
import { Figure } from "./Figure";
import { hostHref, stepsHref } from "./links";
import { StackedBar } from "./StackedBar";
import { categoriesIn, segmentsOf, totalMs } from "./segments";

const HOSTS_SHOWN = 16;
const STATE_PREFIX = "hosts-";

interface Sortable extends Column {
  label: string;
  of(host: HostReport): Cell | undefined;
}

function sortable(label: string, unit: Unit, of: Sortable["of"], meaning = ""): Sortable {
  return { name: label.toLowerCase(), label, unit, of, meaning, detail: false };
}

const NAME = sortable("Host", "text", (host) => host.name);
const FIGURES = [
  sortable("Step", "milliseconds", (host) => host.step_ms),
  sortable("Input", "milliseconds", (host) => host.breakdown?.input_ms),
  sortable("Compute", "milliseconds", (host) => host.breakdown?.compute_ms),
  sortable("Collective", "milliseconds", (host) => host.collective_ms),
  sortable(
    "Waiting",
    "milliseconds",
    (host) => host.collective_wait_ms,
    "The part of the collectives spent waiting for a later host",
  ),
  sortable(
    "Clock",
    "milliseconds",
    (host) => host.clock_offset_ms,
    "How far the host's clock is ahead of the first host's, and how far that may be off",
  ),
  sortable("Events", "count", (host) => host.events),
];
const COLUMNS = [NAME, ...FIGURES];

/** The hosts by their rows. Stragglers come first, the costliest on top. */
function rowsOf({ hosts, stragglers }: Report): Map<Row, HostReport> {
  const lost = new Map(stragglers.map(({ host, lost_ms }) => [host, lost_ms]));
  const lostMs = (host: HostReport) => lost.get(host.name) ?? 0;
  const rowOf = (host: HostReport) =>
    Object.fromEntries(COLUMNS.map(({ name, of }) => [name, of(host) ?? null]));
  return new Map(
    [...hosts].sort((a, b) => lostMs(b) - lostMs(a)).map((host) => [rowOf(host), host]),
  );
}

interface Props {
  report: Report;
  params: URLSearchParams;
  update: UpdateParams;
}

export function HostTable({ report, params, update }: Props) {
  const { filter, sort } = parseTableState(params, STATE_PREFIX);
  const choose = (change: Partial<TableState>) =>
    update(tableStateChanges({ filter, sort, ...change }, STATE_PREFIX));
  const byRow = useMemo(() => rowsOf(report), [report]);
  const rows = useMemo(() => [...byRow.keys()], [byRow]);
  const sorted = useArranged({ columns: COLUMNS, rows }, { filter: "", sort });
  const hosts = (sorted.rows ?? rows)
    .flatMap((row) => byRow.get(row) ?? [])
    .filter(({ name }) => matches(filter, [name]));
  // It is the server that sorts.
  const served = useServed();
  const heading = (column: Sortable) =>
    served ? (
      <SortHeading
        key={column.name}
        column={column}
        label={column.label}
        sort={sorted.rows && sort}
        onSort={(next) => choose({ sort: next })}
      />
    ) : (
      <th
        key={column.name}
        scope="col"
        class={column === NAME ? undefined : "number"}
        title={column.meaning}
      >
        {column.label}
      </th>
    );
  const stragglers = new Map(report.stragglers.map((straggler) => [straggler.host, straggler]));
  const { shown, toggle } = useShortList(hosts, HOSTS_SHOWN, "host");

  const per = report.breakdown?.per ?? "step";
  const longestMs = report.hosts
    .filter(({ breakdown }) => breakdown?.per === per)
    .reduce((longest, { breakdown }) => Math.max(longest, totalMs(segmentsOf(breakdown))), 0);

  return (
    <section>
      <header class="section-head">
        <h2>Hosts</h2>
        <Legend
          categories={categoriesIn(
            report.hosts.map((host) => segmentsOf(host.breakdown, host.collective_wait_ms)),
          )}
        />
        {(report.hosts.length > HOSTS_SHOWN || filter) && (
          <FilterBox
            label="Filter hosts"
            value={filter}
            onChange={(text) => choose({ filter: text })}
          />
        )}
      </header>
      <Failure resource={sorted.resource} />
      <table aria-label="Hosts" aria-busy={sorted.busy}>
        <thead>
          <tr>
            {heading(NAME)}
            <th class="stretch">{per === "step" ? "Mean step" : "Whole capture"}</th>
            {FIGURES.map(heading)}
          </tr>
        </thead>
        {shown.map((host) => (
          <HostRows
            key={host.name}
            session={report.session}
            host={host}
            straggler={stragglers.get(host.name)}
            fullMs={host.breakdown?.per === per ? longestMs : null}
          />
        ))}
      </table>
      {hosts.length === 0 && <p class="muted">No host matches “{filter}”.</p>}
      {toggle}
    </section>
  );
}

interface HostRowsProps {
  session: string;
  host: HostReport;
  straggler: Straggler | undefined;
  /** Null if the host's times cannot be drawn on the same scale as the others'. */
  fullMs: number | null;
}

function HostRows({ session, host, straggler, fullMs }: HostRowsProps) {
  const { breakdown } = host;
  const short = useShortHost();
  // Each with its column in the table of steps, and the keys that may explain its absence.
  const figures: [number | null | undefined, string, ...string[]][] = [
    [host.step_ms, "period_ms", "step_ms", "steps"],
    [breakdown?.input_ms, "input_ms", "input_ms", "breakdown"],
    [breakdown?.compute_ms, "compute_ms", "compute_ms", "breakdown"],
    [host.collective_ms, "collectives_ms", "collective_ms", "breakdown"],
    [host.collective_wait_ms, "wait_ms", "collective_wait_ms"],
  ];
  const href = hostHref(session, host.name, straggler);
  return (
    <tbody class={straggler ? "straggler" : undefined}>
      <tr>
        <th scope="row">
          <Link class="host-name clipped" href={href} title={host.name}>
            {short(host.name)}
          </Link>
        </th>
        <td>
          {fullMs !== null ? (
            <StackedBar segments={segmentsOf(breakdown, host.collective_wait_ms)} fullMs={fullMs} />
          ) : (
            <span class="muted">
              {breakdown ? `Times are per ${breakdown.per}, unlike the others'` : "No ops recorded"}
            </span>
          )}
        </td>
        {figures.map(([value, column, ...names]) => (
          <td key={names[0]} class="number">
            <Figure
              value={value}
              names={names}
              href={host.steps > 0 ? stepsHref(session, column, host.name) : href}
            />
          </td>
        ))}
        <td class="number">
          <Figure
            value={host.clock_offset_ms}
            names={["clock_offset_ms"]}
            href={tableHref(session, "clocks")}
          />
          {host.clock_uncertainty_ms ? (
            <span class="muted"> ± {formatMs(host.clock_uncertainty_ms)}</span>
          ) : null}
        </td>
        <td class="number">{formatCount(host.events)}</td>
      </tr>
      {straggler && <StragglerNote straggler={straggler} href={href} />}
    </tbody>
  );
}

function StragglerNote({ straggler, href }: { straggler: Straggler; href: string }) {
  const { lost_ms, late_share, cause, cause_excess_ms, example } = straggler;
  return (
    <tr>
      <td>
        <span class="tag">Straggler</span>
      </td>
      <td colSpan={8} class="note">
        Late in {formatShare(late_share)} of steps, costing {formatMs(lost_ms)} a step.{" "}
        {cause && cause_excess_ms !== null && (
          <>
            <code>{cause}</code> takes {formatMs(cause_excess_ms)} longer here.{" "}
          </>
        )}
        {example && (
          <IfServed>
            <a href={href}>See an example</a>
          </IfServed>
        )}
      </td>
    </tr>
  );
}

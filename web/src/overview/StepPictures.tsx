import { getHeat, getStepSeries, type Heat } from "../api/overview";
import type { Report } from "../api/types";
import { type Resource, useResource } from "../api/useResource";
import type { UpdateParams } from "../app/history";
import { Failure } from "../ui/Failure";
import { formatMs } from "../ui/format";
import { IfServed } from "../ui/Link";
import { Legend } from "../ui/Swatch";
import { useWidth } from "../ui/useWidth";
import { fleetOf } from "./fleet";
import { HeatMap, MOST_ROWS } from "./HeatMap";
import { MEASURE_NAMES } from "./heat";
import { StepChart } from "./StepChart";
import { StepExplanation } from "./StepExplanation";
import { categoriesIn, segmentsOf } from "./segments";

// The same on every screen, so that a link shows the same picture and resizing asks for nothing.
const MOST_COLUMNS = 250;
const WIDEST_LABELS = 150;
const MOST_LABELS_SHARE = 0.28;
const WIDEST_COLUMN = 160;

/** Where the pictures come from: the server, or a shared page's own data. */
export interface PictureSource {
  steps: typeof getStepSeries;
  heat: typeof getHeat;
  /** The name for a host's index in a heat map. */
  hostAt(index: number): string | undefined;
}

export function servedPictures({ hosts }: Report): PictureSource {
  return { steps: getStepSeries, heat: getHeat, hostAt: (index) => hosts[index]?.name };
}

interface Props {
  report: Report;
  source: PictureSource;
  revision: string;
  params: URLSearchParams;
  update: UpdateParams;
}

/** Step time over time, and under it the same steps on each host. */
export function StepPictures({ report, source, revision, params, update }: Props) {
  const frame = useWidth();
  const labels = Math.min(WIDEST_LABELS, Math.round(frame.width * MOST_LABELS_SHARE));
  const room = frame.width - labels;
  const query = { session: report.session, steps: params.get("steps"), bars: MOST_COLUMNS };
  const series = useResource(
    (signal) => source.steps(query, signal),
    JSON.stringify([query, revision]),
  );
  const { bars = [], measures = [] } = shownOf(series) ?? {};
  const width = Math.min(room, bars.length * WIDEST_COLUMN);
  const explained = bars.find(({ step }) => String(step) === params.get("step"));
  const zoomed = params.has("steps") || params.has("places");

  return (
    <div ref={frame.ref} class="pictures" style={{ "--labels-width": `${labels}px` }}>
      <section aria-label="Step time">
        <header class="section-head">
          <h2>Step time</h2>
          <Legend
            categories={categoriesIn(bars.map((bar) => segmentsOf(bar.breakdown, bar.wait_ms)))}
          />
          {zoomed && (
            <button
              type="button"
              class="aside"
              onClick={() => update({ steps: null, places: null }, "push")}
            >
              Zoom out
            </button>
          )}
        </header>
        <Failure what="The steps could not be drawn." of={series} />
        {shownOf(series)?.bars.length === 0 && <p class="muted">No step lies in this range.</p>}
        {width > 0 && (
          <StepChart
            bars={bars}
            width={width}
            onOpen={({ step }) => update({ step: String(step) }, "push")}
            onZoom={(steps) => update({ steps }, "push")}
          />
        )}
        {explained && (
          <StepExplanation
            key={explained.step}
            session={report.session}
            revision={revision}
            bar={explained}
            onClose={() => update({ step: null })}
          />
        )}
      </section>
      {width > 0 && fleetOf(report).hosts > 1 && measures.length > 0 && (
        <HeatSection {...{ report, source, revision, measures, width, params, update }} />
      )}
    </div>
  );
}

interface HeatProps extends Props {
  measures: string[];
  width: number;
}

function HeatSection({ report, source, revision, measures, width, params, update }: HeatProps) {
  const known = (name: string) => measures.find((each) => each === params.get(name));
  const query = {
    session: report.session,
    measure: known("measure") ?? (measures[0] as string),
    order: known("order") ?? "name",
    steps: params.get("steps"),
    places: params.get("places"),
    columns: MOST_COLUMNS,
    rows: MOST_ROWS,
  };
  const resource = useResource(
    (signal) => source.heat(query, signal),
    JSON.stringify([query, revision]),
  );
  const heat = shownOf(resource);
  const options = measures.map((name) => (
    <option key={name} value={name}>
      {MEASURE_NAMES[name] ?? name}
    </option>
  ));
  return (
    <section aria-label="Hosts by step">
      <header class="section-head">
        <h2>Hosts by step</h2>
        <select
          aria-label="Measure"
          value={query.measure}
          onChange={({ currentTarget }) => update({ measure: currentTarget.value }, "push")}
        >
          {options}
        </select>
        <IfServed>
          <label>
            <span class="muted">Sort by </span>
            <select
              value={query.order}
              onChange={({ currentTarget }) =>
                update({ order: currentTarget.value, places: null }, "push")
              }
            >
              <option value="name">Name</option>
              {options}
            </select>
          </label>
        </IfServed>
        {query.measure === "lateness" && (
          <span class="muted clipped">How late a host reaches collectives</span>
        )}
        {heat && <Scale heat={heat} />}
      </header>
      <Failure what="The hosts could not be drawn." of={resource} />
      {!heat && !resource.error && (
        <p class="muted" role="status">
          Drawing the hosts…
        </p>
      )}
      {heat?.rows.length === 0 && <p class="muted">No host lies in this range.</p>}
      {heat && heat.rows.length > 0 && (
        <HeatMap
          report={report}
          heat={heat}
          hostAt={source.hostAt}
          width={width}
          onZoom={(steps, places) => update({ steps, places }, "push")}
        />
      )}
    </section>
  );
}

function Scale({ heat }: { heat: Heat }) {
  return (
    <span class="heat-scale aside muted">
      {formatMs(heat.low_ms)}
      <i class="heat-ramp" />
      {formatMs(heat.high_ms)} or more
    </span>
  );
}

/** The last picture stays while the next one loads, but must not pass for one that failed. */
function shownOf<T>({ data, current, error }: Resource<T>): T | null {
  return error ? current : data;
}

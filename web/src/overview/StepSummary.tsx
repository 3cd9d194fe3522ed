import type { Report } from "../api/types";
import { tableHref } from "../tables/link";
import { timelineLink } from "../timeline/link";
import { formatCount, formatMs, formatShare, someOf } from "../ui/format";
import { Link } from "../ui/Link";
import { Swatch } from "../ui/Swatch";
import { Figure } from "./Figure";
import { stepsHref } from "./links";
import { StackedBar } from "./StackedBar";
import { segmentsOf, totalMs } from "./segments";

const PARTS = [
  { category: "input", key: "input_ms" },
  { category: "compute", key: "compute_ms" },
  { category: "collective", key: "collectives_ms" },
  { category: "transfer", key: "device_to_device_ms" },
  { category: "copy", key: "copies_ms" },
  { category: "compile", key: "compile_ms" },
  { category: "idle", key: "idle_ms" },
] as const;

export function StepSummary({ report }: { report: Report }) {
  return (
    <div class="summary">
      <Steps session={report.session} steps={report.steps} breakdown={report.breakdown} />
      <TimeBreakdown session={report.session} breakdown={report.breakdown} />
    </div>
  );
}

function Steps({ session, steps, breakdown }: Pick<Report, "session" | "steps" | "breakdown">) {
  const source = [steps.name, steps.inferred && "inferred"].filter(Boolean).join(", ");
  const others = steps.other_kinds.map(
    ({ name, count, mean_ms }) => `${formatCount(count)} named ${name} (${formatMs(mean_ms)} each)`,
  );
  // With no period, shares are of this length and not of the marker's.
  const work = formatMs(totalMs(segmentsOf(breakdown)));
  const differs =
    breakdown?.per === "step" &&
    steps.period_ms === null &&
    steps.mean_ms !== null &&
    work !== formatMs(steps.mean_ms);
  return (
    <section class="card" aria-label="Steps">
      <header class="section-head">
        <h2>Steps</h2>
        <span class="muted clipped" title={source}>
          {source}
        </span>
      </header>
      <dl class="figures">
        <div title="From the start of one step to the start of the next">
          <dt>Period</dt>
          <dd>
            <Figure
              value={steps.period_ms}
              names={["period_ms", "steps"]}
              href={stepsHref(session, "period_ms")}
            />
          </dd>
        </div>
        <div title="The mean length of a step's marker">
          <dt>Length</dt>
          <dd>
            <Figure
              value={steps.mean_ms}
              names={["mean_ms", "steps"]}
              href={stepsHref(session, "marker_ms")}
            />
          </dd>
        </div>
        <div>
          <dt>Count</dt>
          <dd>
            <Link class="quiet" href={tableHref(session, "steps")}>
              {formatCount(steps.count)}
            </Link>
          </dd>
        </div>
      </dl>
      {differs && <p class="other-kinds muted">Its work and the pauses around that take {work}.</p>}
      {others.length > 0 && (
        <p class="other-kinds">
          <Link href={tableHref(session, "step_kinds")}>Also {someOf(others)}</Link>
        </p>
      )}
    </section>
  );
}

function TimeBreakdown({ session, breakdown }: Pick<Report, "session" | "breakdown">) {
  const segments = segmentsOf(breakdown);
  const total = totalMs(segments);
  return (
    <section class="card" aria-label="Breakdown">
      <header class="section-head">
        <h2>{breakdown?.per === "step" ? "Where a step goes" : "Where the capture goes"}</h2>
        {total > 0 && <StackedBar segments={segments} fullMs={total} />}
      </header>
      <dl class="figures">
        {PARTS.filter(({ key }) => breakdown?.[key] !== 0).map(({ category, key }) => {
          const ms = breakdown?.[key] ?? null;
          return (
            <div key={key}>
              <dt>
                <Swatch category={category} />
              </dt>
              <dd>
                <Figure
                  value={ms}
                  names={[key, "breakdown"]}
                  href={
                    breakdown?.per === "step" ? stepsHref(session, key) : timelineLink(session, {})
                  }
                />
                {ms !== null && total > 0 && <small> {formatShare(ms / total)}</small>}
              </dd>
            </div>
          );
        })}
      </dl>
    </section>
  );
}

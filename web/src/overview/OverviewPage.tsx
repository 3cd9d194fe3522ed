import { getReport } from "../api/client";
import type { NotMeasured } from "../api/types";
import { useResource } from "../api/useResource";
import { useParams } from "../app/history";
import type { SessionPageProps } from "../app/page";
import { Loaded } from "../ui/Loaded";
import { Problems } from "../ui/Problems";
import { Reasons } from "./Figure";
import { Findings } from "./Findings";
import { Hardware } from "./Hardware";
import { Headline } from "./Headline";
import { HostTable } from "./HostTable";
import { Requests } from "./Requests";
import { StepPictures } from "./StepPictures";
import { StepSummary } from "./StepSummary";
import { TopOps } from "./TopOps";
import { WhatIf } from "./WhatIf";

const FIGURE_NAMES: Record<string, string> = {
  steps: "Steps",
  period_ms: "Step period",
  breakdown: "Breakdown",
  collective_ms: "Collectives",
  collective_wait_ms: "Waiting",
  clock_offset_ms: "Clock",
  stragglers: "Stragglers",
  flops_utilization: "Share of peak FLOP/s",
  peak_memory_bytes: "Peak memory",
};

export function OverviewPage({ session, revision }: SessionPageProps) {
  const resource = useResource((signal) => getReport(session, signal), revision);
  const [params, update] = useParams();
  const setFixes = (fix: string) => update({ fix }, "push");
  return (
    <Loaded resource={resource}>
      {(report) => (
        <main class="page">
          <Problems problems={report.problems} />
          <Headline report={report} />
          {report.hosts.length > 0 && (
            <Reasons.Provider value={report.not_measured}>
              {report.requests && <Requests session={report.session} latency={report.requests} />}
              <Hardware {...{ report, revision, params, update }} />
              <Findings report={report} onWhatIf={setFixes} />
              {report.breakdown && (
                <WhatIf
                  session={report.session}
                  revision={revision}
                  fixes={params.get("fix") ?? ""}
                  onChange={setFixes}
                />
              )}
              <StepSummary report={report} />
              {report.steps.count > 0 && <StepPictures {...{ report, revision, params, update }} />}
              <HostTable {...{ report, params, update }} />
              <TopOps session={report.session} ops={report.top_op_groups} />
              <NotMeasuredList figures={report.not_measured} />
            </Reasons.Provider>
          )}
        </main>
      )}
    </Loaded>
  );
}

function NotMeasuredList({ figures }: { figures: NotMeasured[] }) {
  if (figures.length === 0) return null;
  return (
    <section aria-label="Not measured">
      <header class="section-head">
        <h2>Not measured</h2>
      </header>
      <dl class="pairs">
        {figures.map(({ figure, reason }) => (
          <div key={figure + reason}>
            <dt>{FIGURE_NAMES[figure] ?? figure}</dt>
            <dd>{reason}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

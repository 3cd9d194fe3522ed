import { getReport } from "../api/client";
import type { NotMeasured } from "../api/types";
import { useResource } from "../api/useResource";
import type { SessionPageProps } from "../app/page";
import { Loaded } from "../ui/Loaded";
import { Problems } from "../ui/Problems";
import { Reasons } from "./Figure";
import { Finding } from "./Finding";
import { HostTable } from "./HostTable";
import { StepSummary } from "./StepSummary";
import { TopOps } from "./TopOps";

const FIGURE_NAMES: Record<string, string> = {
  steps: "Steps",
  period_ms: "Step period",
  breakdown: "Breakdown",
  collective_ms: "Collectives",
  collective_wait_ms: "Waiting",
  clock_offset_ms: "Clock",
  stragglers: "Stragglers",
};

export function OverviewPage({ session, revision }: SessionPageProps) {
  const resource = useResource((signal) => getReport(session, signal), revision);
  return (
    <Loaded resource={resource}>
      {(report) => (
        <main class="page">
          <Problems problems={report.problems} />
          <Finding report={report} />
          {report.hosts.length > 0 && (
            <Reasons.Provider value={report.not_measured}>
              <StepSummary report={report} />
              <HostTable report={report} />
              <TopOps ops={report.top_ops} />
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

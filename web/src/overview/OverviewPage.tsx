import { getReport } from "../api/client";
import { useResource } from "../api/useResource";
import { useParams } from "../app/history";
import type { SessionPageProps } from "../app/page";
import { Loaded } from "../ui/Loaded";
import { Problems } from "../ui/Problems";
import { Reasons } from "./Figure";
import { FindingLinks, Findings } from "./Findings";
import { Hardware, modelWorkIn } from "./Hardware";
import { Headline } from "./Headline";
import { HostTable } from "./HostTable";
import { exampleHref } from "./links";
import { NotMeasuredList } from "./NotMeasuredList";
import { Requests } from "./Requests";
import { StepPictures, servedPictures } from "./StepPictures";
import { StepSummary } from "./StepSummary";
import { TopOps } from "./TopOps";
import { useReportSaver } from "./useReportSaver";
import { WhatIf } from "./WhatIf";

export function OverviewPage({ session, revision }: SessionPageProps) {
  const resource = useResource((signal) => getReport(session, signal), revision);
  const [params, update] = useParams();
  const setFixes = (fix: string) => update({ fix }, "push");
  const saver = useReportSaver(session, modelWorkIn(params));
  return (
    <Loaded resource={resource}>
      {(report) => (
        <main class="page">
          <Problems problems={report.problems} />
          <Headline report={report}>
            {report.hosts.length > 0 && saver.button}
            {report.findings[0]?.example && (
              <a class="button primary" href={exampleHref(report.session, report.findings[0])}>
                Show it on the timeline
              </a>
            )}
          </Headline>
          {saver.failure}
          {report.hosts.length > 0 && (
            <Reasons.Provider value={report.not_measured}>
              {report.requests && <Requests session={report.session} latency={report.requests} />}
              <Hardware {...{ report, revision, params, update }} />
              <Findings
                report={report}
                cells={(finding) => (
                  <FindingLinks session={report.session} finding={finding} onWhatIf={setFixes} />
                )}
              />
              {report.breakdown && (
                <WhatIf
                  session={report.session}
                  revision={revision}
                  fixes={params.get("fix") ?? ""}
                  onChange={setFixes}
                />
              )}
              <StepSummary report={report} />
              {report.steps.count > 0 && (
                <StepPictures
                  source={servedPictures(report)}
                  {...{ report, revision, params, update }}
                />
              )}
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

import { useMemo } from "preact/hooks";
import type { Heat, StepSeries } from "../api/overview";
import { useLocalParams } from "../app/history";
import { ThemeSwitch } from "../app/ThemeSwitch";
import { Reasons } from "../overview/Figure";
import { Findings } from "../overview/Findings";
import { fleetOf } from "../overview/fleet";
import { HardwareCard } from "../overview/Hardware";
import { Headline } from "../overview/Headline";
import { HostTable } from "../overview/HostTable";
import { NotMeasuredList } from "../overview/NotMeasuredList";
import { Requests } from "../overview/Requests";
import { type PictureSource, StepPictures } from "../overview/StepPictures";
import { StepSummary } from "../overview/StepSummary";
import { TopOps } from "../overview/TopOps";
import { HostNames } from "../ui/HostNames";
import { Served } from "../ui/Link";
import { Problems } from "../ui/Problems";
import type { PageData } from "./data";
import { Examples, exampleId } from "./Examples";
import { TopLayers } from "./TopLayers";

export function SharedReport({ data }: { data: PageData }) {
  const { report } = data;
  const hosts = useMemo(() => hostsNamedIn(data), [data]);
  return (
    <Served.Provider value={false}>
      <HostNames hosts={hosts}>
        <header class="header">
          <span class="brand">fleetprof report</span>
          <span class="header-session clipped" title={report.session}>
            {report.session}
          </span>
          <ThemeSwitch />
        </header>
        <main class="page shared">
          <Problems problems={report.problems} />
          <Headline report={report} />
          <Origin data={data} />
          {fleetOf(report).hosts > 0 && <Figures data={data} />}
        </main>
      </HostNames>
    </Served.Provider>
  );
}

function hostsNamedIn({ report, heat, examples }: PageData): string[] {
  return [
    ...report.hosts.map(({ name }) => name),
    ...(heat?.hosts.map(([, name]) => name) ?? []),
    ...examples.flatMap((example) => example?.hosts.map(({ name }) => name) ?? []),
  ];
}

/** The reader may be in another time zone than the sender. */
const inUtc = (time: string) => time.replace("T", " ").replace("Z", " UTC");

function Origin({ data: { report, captured, modified, chosen_steps, notes } }: { data: PageData }) {
  const facts = [
    ["Session", report.session],
    [
      "Captured",
      captured ? inUtc(captured) : `Not recorded; its files were written ${inUtc(modified)}`,
    ],
    [
      "Figures of",
      chosen_steps &&
        `${chosen_steps}. The pictures of steps, the top ops, FLOP/s and memory are of all steps.`,
    ],
    ["Cut on this page", notes.join(" ")],
  ];
  return (
    <section aria-label="About this page">
      <dl class="pairs">
        {facts.map(
          ([name, text]) =>
            text && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{text}</dd>
              </div>
            ),
        )}
      </dl>
    </section>
  );
}

function sourceOf(series: StepSeries, heat: PageData["heat"]): PictureSource {
  const maps = heat?.maps ?? [];
  const names = new Map(heat?.hosts);
  return {
    steps: async () => ({ ...series, measures: maps.map(({ measure }) => measure) }),
    heat: async ({ measure }) => maps.find((map) => map.measure === measure) as Heat,
    hostAt: (index) => names.get(index),
  };
}

function Figures({ data }: { data: PageData }) {
  const { report, examples, steps, heat } = data;
  const [params, update] = useLocalParams();
  const source = useMemo(() => steps && sourceOf(steps, heat), [steps, heat]);
  return (
    <Reasons.Provider value={report.not_measured}>
      {report.requests && <Requests session={report.session} latency={report.requests} />}
      <HardwareCard report={report} given={data.given} />
      <Findings
        report={report}
        cells={(_, index) => (
          <td>{examples[index] && <a href={`#${exampleId(index)}`}>Example</a>}</td>
        )}
      />
      <StepSummary report={report} />
      {source && report.steps.count > 0 && (
        <StepPictures revision="" {...{ report, source, params, update }} />
      )}
      <Examples findings={report.findings} examples={examples} />
      {report.hosts.length > 0 && <HostTable {...{ report, params, update }} />}
      <TopLayers layers={data.layers} />
      <TopOps session={report.session} ops={report.top_op_groups} />
      <NotMeasuredList figures={report.not_measured} />
    </Reasons.Provider>
  );
}

import type { ComponentChildren } from "preact";
import type { MergedFolder, Report } from "../api/types";
import { countOf, formatMs, keepUnitsWithNumbers, someOf } from "../ui/format";
import { useServed } from "../ui/Link";
import { Notes } from "../ui/Notes";
import { fleetOf } from "./fleet";

/** Its children are what the reader can do next. */
export function Headline({ report, children }: { report: Report; children?: ComponentChildren }) {
  const { hosts, devices } = fleetOf(report);
  const served = useServed();
  const facts = [
    countOf(hosts, "host"),
    devices > 0 && countOf(devices, "device"),
    countOf(report.events, "event"),
    report.duration_ms && `${formatMs(report.duration_ms)} captured`,
  ];
  return (
    <section class="finding">
      <div>
        <h1>{keepUnitsWithNumbers(report.finding)}</h1>
        <p class="muted" title={report.location}>
          {hosts > 0 ? facts.filter(Boolean).join(" · ") : report.location}
        </p>
        <Notes notes={caveatsOf(report, served)} />
      </div>
      {children && <div class="finding-actions">{children}</div>}
    </section>
  );
}

function mergeNote(folders: MergedFolder[], served: boolean): string {
  const names = someOf(folders.map(({ name }) => name));
  return (
    `Merged from ${countOf(folders.length, "folder")} that were captured at the same time: ` +
    `${names}. If they are separate jobs, ${served ? "start the viewer" : "report them"} with --no-merge.`
  );
}

function caveatsOf(report: Report, served: boolean): string[] {
  const { merged_from, partial, missing_devices, steps, requests, hosts } = report;
  const unused = hosts.flatMap(({ name, unused_devices }) =>
    unused_devices.map((device) => (fleetOf(report).hosts > 1 ? `${name} ${device}` : device)),
  );
  const caveats = [
    merged_from.length > 0 && mergeNote(merged_from, served),
    partial && "The profiler dropped events: ops read too low, and idle time too high.",
    missing_devices > 0 &&
      `The session lacks ${countOf(missing_devices, hosts.some((host) => host.rank !== null) ? "rank" : "device")} of the job; ` +
        "time spent waiting for those looks like transfer.",
    unused.length > 0 && `The means leave out ${someOf(unused)}, which ran next to nothing.`,
    steps.inferred &&
      !requests &&
      `The job marks no steps, so each run of ${steps.name} is taken as one.`,
    steps.cut > 0 &&
      `The capture cuts through ${countOf(steps.cut, "step")}, which the means leave out.`,
  ];
  return caveats.filter((text) => text !== false);
}

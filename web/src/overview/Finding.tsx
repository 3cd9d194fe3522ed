import type { Report } from "../api/types";
import { countOf, formatMs } from "../ui/format";
import { hostHref } from "./links";

export function Finding({ report }: { report: Report }) {
  const [worst] = report.stragglers;
  const devices = report.hosts.reduce((sum, host) => sum + host.devices, 0);
  const facts = [
    countOf(report.hosts.length, "host"),
    devices > 0 && countOf(devices, "device"),
    countOf(report.events, "event"),
    report.duration_ms && `${formatMs(report.duration_ms)} captured`,
  ];
  return (
    <section class="finding">
      <div>
        <h1>{keepUnitsWithNumbers(report.finding)}</h1>
        <p class="muted" title={report.location}>
          {report.hosts.length > 0 ? facts.filter(Boolean).join(" · ") : report.location}
        </p>
      </div>
      {worst?.example && (
        <a class="button primary" href={hostHref(report.session, worst.host, worst)}>
          Show it on the timeline
        </a>
      )}
    </section>
  );
}

function keepUnitsWithNumbers(sentence: string): string {
  return sentence.replace(/(\d) ([nµm]?s)\b/g, "$1\u00a0$2");
}

import type { Finding, Report } from "../api/types";
import { tableHref } from "../tables/link";
import { timelineLink } from "../timeline/link";
import { formatMs, formatShare, keepUnitsWithNumbers } from "../ui/format";
import type { Category } from "../ui/Swatch";
import { rangeOf } from "./links";

const CATEGORY_OF_KIND: Record<string, Category> = {
  straggler: "waiting",
  moving_lateness: "waiting",
  occasional_straggler: "waiting",
  compilation: "compile",
  input: "input",
  collectives: "collective",
  device_to_device: "transfer",
  copies: "copy",
  idle: "idle",
  op: "compute",
};

export function Findings({ report }: { report: Report }) {
  const { findings, session } = report;
  if (findings.length === 0 && (report.requests || !report.breakdown)) return null;
  const whole = report.steps.count > 0 ? "a step" : "the capture";
  return (
    <section>
      <header class="section-head">
        <h2>What to fix</h2>
        <span class="muted">
          {findings.length > 0
            ? `by what ${whole} would gain at most`
            : "Nothing stands out. The top ops below show where the time goes."}
        </span>
      </header>
      {findings.length > 0 && (
        <table class="findings" aria-label="What to fix">
          <tbody>
            {findings.map((finding) => (
              <FindingRow key={finding.text} session={session} finding={finding} />
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}

function FindingRow({ session, finding }: { session: string; finding: Finding }) {
  const { kind, text, cost_ms, share, table, host, example } = finding;
  return (
    <tr>
      <th scope="row" class="number">
        {formatMs(cost_ms)}
      </th>
      <td class="number muted">{formatShare(share)}</td>
      <td>
        <div class="bar cost">
          <i
            class={`fill-${CATEGORY_OF_KIND[kind] ?? "step"}`}
            style={{ width: `${100 * Math.min(share, 1)}%` }}
          />
        </div>
      </td>
      <td class="stretch note">{keepUnitsWithNumbers(text)}</td>
      <td>
        <a href={tableHref(session, table)}>
          Table of {table.replaceAll("_", " ").replace("hlo", "HLO")}
        </a>
      </td>
      <td>
        {example && <a href={timelineLink(session, { host, range: rangeOf(example) })}>Example</a>}
      </td>
    </tr>
  );
}

import type { ComponentChildren } from "preact";
import type { Finding, Report } from "../api/types";
import { tableHref } from "../tables/link";
import { formatMs, formatShare, keepUnitsWithNumbers } from "../ui/format";
import type { Category } from "../ui/Swatch";
import { exampleHref } from "./links";

const CATEGORY_OF_KIND: Record<string, Category> = {
  straggler: "waiting",
  moving_lateness: "waiting",
  occasional_straggler: "waiting",
  imbalance: "waiting",
  hang: "waiting",
  gc: "idle",
  sync: "idle",
  checkpoint: "idle",
  compilation: "compile",
  input: "input",
  collectives: "collective",
  device_to_device: "transfer",
  copies: "copy",
  idle: "idle",
  op: "compute",
  waste: "compute",
};

interface Props {
  report: Report;
  /** Those that end a finding's row. */
  cells(finding: Finding, index: number): ComponentChildren;
}

export function Findings({ report, cells }: Props) {
  const { findings } = report;
  // A shared page may have been asked to list none of those that there are.
  const isSilent = report.requests || !report.breakdown || report.omitted?.findings;
  if (findings.length === 0 && isSilent) return null;
  const whole = report.steps.count > 0 ? "a step" : "the capture";
  return (
    <section>
      <header class="section-head">
        <h2>What to fix</h2>
        <span class="muted">
          {findings.length > 0
            ? `by what ${whole} would gain, replayed without it`
            : "No fix would gain 5%. The top ops below show where the time goes."}
        </span>
      </header>
      {findings.length > 0 && (
        <table class="findings" aria-label="What to fix">
          <tbody>
            {findings.map((finding, index) => (
              <FindingRow key={finding.text} finding={finding}>
                {cells(finding, index)}
              </FindingRow>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}

function FindingRow({ finding, children }: { finding: Finding; children: ComponentChildren }) {
  const { kind, text, cost_ms, share } = finding;
  return (
    <tr>
      <th scope="row" class="number">
        {kind === "out_of_memory" && <span class="tag">Out of memory</span>}
        {cost_ms !== null && formatMs(cost_ms)}
      </th>
      <td class="number muted">{share !== null && formatShare(share)}</td>
      <td>
        {share !== null && (
          <div class="bar cost">
            <i
              class={`fill-${CATEGORY_OF_KIND[kind] ?? "step"}`}
              style={{ width: `${100 * Math.min(share, 1)}%` }}
            />
          </div>
        )}
      </td>
      <td class="stretch note">{keepUnitsWithNumbers(text)}</td>
      {children}
    </tr>
  );
}

interface LinksProps {
  session: string;
  finding: Finding;
  onWhatIf(fixes: string): void;
}

/** The cells that lead from a finding to the viewer's other parts. */
export function FindingLinks({ session, finding, onWhatIf }: LinksProps) {
  const { table, example, fix } = finding;
  return (
    <>
      <td>
        <a href={tableHref(session, table)}>
          Table of {table.replaceAll("_", " ").replace("hlo", "HLO")}
        </a>
      </td>
      <td>{example && <a href={exampleHref(session, finding)}>Example</a>}</td>
      <td>
        {fix.length > 0 && (
          <button type="button" title={fix.join(" ")} onClick={() => onWhatIf(fix.join("\n"))}>
            What if
          </button>
        )}
      </td>
    </>
  );
}

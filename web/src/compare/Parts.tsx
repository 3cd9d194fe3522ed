import type { Change, Diff } from "../api/diff";
import { stepsHref } from "../overview/links";
import { tableHref } from "../tables/link";
import { formatMs } from "../ui/format";
import { type Category, Swatch } from "../ui/Swatch";
import { signedMs, verdictClass } from "./verdict";

const STEP_PARTS: Record<string, Category> = {
  compute: "compute",
  waiting: "waiting",
  collectives: "collective",
  input: "input",
  device_to_device: "transfer",
  copies: "copy",
  compile: "compile",
  idle: "idle",
};

const OTHER_NAMES: Record<string, string> = {
  pre: "Before the first op",
  batch_wait: "Waiting for a batch",
  launch: "Launching",
  h2d: "Host to device",
  compute: "Compute",
  d2h: "Device to host",
  post: "After the last op",
  other: "Other",
  p50: "Median",
  p90: "90th percentile",
  p99: "99th percentile",
};

const STEP_COLUMNS: Record<string, string> = { mean: "period_ms", waiting: "wait_ms" };

/** The parts of a step or a request, whose changes add up to that of the whole. */
export function Parts({ diff }: { diff: Diff }) {
  const changes = [...diff.parts, diff.time, ...diff.percentiles];
  const reach = Math.max(
    ...changes.map(({ change_ms, margin_ms }) => Math.abs(change_ms) + (margin_ms ?? 0)),
  );
  const hrefOf = (session: string, name: string) =>
    diff.per === "step"
      ? stepsHref(session, STEP_COLUMNS[name] ?? `${name}_ms`)
      : tableHref(session, "request_latency");
  const titleOf = (name: string) => {
    const category = diff.per === "step" && STEP_PARTS[name];
    if (category) return <Swatch category={category} />;
    return name === "mean" ? `The mean ${diff.per}` : (OTHER_NAMES[name] ?? name);
  };
  return (
    <table class="part-changes" aria-label="Parts">
      <thead>
        <tr>
          <th>In a {diff.per}</th>
          <th class="number">A</th>
          <th class="number">B</th>
          <th class="number">Change</th>
          <th class="number" title="With 95% confidence">
            Noise
          </th>
          <th class="stretch" />
          <th>Verdict</th>
        </tr>
      </thead>
      <tbody>
        {changes.map((change) => (
          <tr key={change.name} class={change === diff.time ? "total" : undefined}>
            <th scope="row">{titleOf(change.name)}</th>
            {(["a", "b"] as const).map((side) => (
              <td key={side} class="number">
                <a class="quiet" href={hrefOf(diff[side].session, change.name)}>
                  {formatMs(change[`${side}_ms`])}
                </a>
              </td>
            ))}
            <td class={`number ${verdictClass(change.verdict)}`}>{signedMs(change.change_ms)}</td>
            <td class="number muted">
              {change.margin_ms === null ? "–" : `± ${formatMs(change.margin_ms)}`}
            </td>
            <td>
              <ChangeBar change={change} reach={reach || 1} />
            </td>
            <td class={verdictClass(change.verdict)}>{change.verdict}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** From the middle, with a whisker for the noise. `reach` is the change that fills one half. */
function ChangeBar({ change, reach }: { change: Change; reach: number }) {
  const { change_ms, margin_ms, verdict } = change;
  const between = (from: number, to: number) => ({
    left: `${50 + (50 * Math.min(from, to)) / reach}%`,
    width: `${(50 * Math.abs(to - from)) / reach}%`,
  });
  return (
    <div class={`change-bar ${verdictClass(verdict)}`}>
      <i style={between(0, change_ms)} />
      {margin_ms !== null && <b style={between(change_ms - margin_ms, change_ms + margin_ms)} />}
    </div>
  );
}

import type { OpGroup } from "../api/types";
import { tableHref } from "../tables/link";
import { timelineLink } from "../timeline/link";
import { formatCount, formatMs, formatShare } from "../ui/format";
import { IfServed, Link, useServed } from "../ui/Link";
import { Swatch } from "../ui/Swatch";

export function TopOps({ session, ops }: { session: string; ops: OpGroup[] }) {
  const served = useServed();
  if (ops.length === 0) return null;
  return (
    <section>
      <header class="section-head">
        <h2>Top ops</h2>
        <span class="muted">by self time, summed over all hosts and a layer’s repeats</span>
        <IfServed>
          <a
            class="aside"
            href={tableHref(
              session,
              ops.some(({ program }) => program) ? "hlo_ops" : "framework_ops",
            )}
          >
            All ops
          </a>
        </IfServed>
      </header>
      <table aria-label="Top ops">
        <thead>
          <tr>
            <th>Op</th>
            <th class="minor">{ops.some(({ program }) => program) && "Program"}</th>
            <th class="minor">Kind</th>
            <th class="number minor">Count</th>
            <th class="number">Self time</th>
            <th class="number">Share</th>
            <td class="minor" />
          </tr>
        </thead>
        <tbody>
          {ops.map((op, rank) => (
            <tr key={rank}>
              <th scope="row" class="op" title={op.source ?? undefined}>
                <code>{op.name}</code>
              </th>
              <td class="muted clipped op-program minor" title={op.program ?? undefined}>
                {op.program}
              </td>
              <td class="minor">
                <Swatch category={op.kind} />
              </td>
              <td class="number minor">{formatCount(op.count)}</td>
              <td class="number">
                <Link
                  href={timelineLink(session, {
                    name: op.op,
                    only: { as: "op", program: op.program ?? "" },
                  })}
                  title={served ? whereItLeads(op) : undefined}
                >
                  {formatMs(op.total_self_ms)}
                </Link>
              </td>
              <td class="number">{formatShare(op.share)}</td>
              <td class="stretch minor">
                <div class="bar op-share">
                  <i class={`fill-${op.kind}`} style={{ width: `${100 * op.share}%` }} />
                </div>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

function whereItLeads({ op, ops }: OpGroup): string {
  return ops > 1
    ? `Find ${op}, the longest of these ${formatCount(ops)} ops, on the timeline`
    : "Find it on the timeline";
}

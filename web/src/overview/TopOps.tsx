import type { Op } from "../api/types";
import { tableHref } from "../tables/link";
import { timelineLink } from "../timeline/link";
import { formatCount, formatMs, formatShare } from "../ui/format";
import { Swatch } from "../ui/Swatch";

const LONG_NAME = 48;

export function TopOps({ session, ops }: { session: string; ops: Op[] }) {
  if (ops.length === 0) return null;
  return (
    <section>
      <header class="section-head">
        <h2>Top ops</h2>
        <span class="muted">by self time, summed over all hosts</span>
        <a
          class="aside"
          href={tableHref(
            session,
            ops.some(({ program }) => program) ? "hlo_ops" : "framework_ops",
          )}
        >
          All ops
        </a>
      </header>
      <table aria-label="Top ops">
        <thead>
          <tr>
            <th>Op</th>
            <th>{ops.some(({ program }) => program) && "Program"}</th>
            <th>Kind</th>
            <th class="number">Count</th>
            <th class="number">Self time</th>
            <th colSpan={2}>Share</th>
          </tr>
        </thead>
        <tbody>
          {ops.map((op, rank) => (
            <tr key={rank}>
              <th scope="row" class="op" title={op.name}>
                <OpName name={op.name} />
              </th>
              <td class="muted clipped op-program" title={op.program ?? undefined}>
                {op.program}
              </td>
              <td>
                <Swatch category={op.kind} />
              </td>
              <td class="number">{formatCount(op.count)}</td>
              <td class="number">
                <a
                  href={timelineLink(session, {
                    name: op.name,
                    only: { as: "op", program: op.program ?? "" },
                  })}
                  title="Find it on the timeline"
                >
                  {formatMs(op.total_self_ms)}
                </a>
              </td>
              <td class="number">{formatShare(op.share)}</td>
              <td class="stretch">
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

/** Kernel names often differ only far into their template arguments, so a long one unfolds. */
function OpName({ name }: { name: string }) {
  if (name.length <= LONG_NAME) return <code>{name}</code>;
  return (
    <details class="op-name">
      <summary class="clipped">
        <code>{name}</code>
      </summary>
    </details>
  );
}

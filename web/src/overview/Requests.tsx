import type { Latency } from "../api/types";
import { tableHref } from "../tables/link";
import { formatCount, formatMs } from "../ui/format";
import { IfServed, Link } from "../ui/Link";
import { formatCell } from "../ui/table/cells";

export function Requests({ session, latency }: { session: string; latency: Latency }) {
  const phases = tableHref(session, "request_latency");
  const each = tableHref(session, "requests");
  const figures: [name: string, text: string, href: string][] = [
    ["Median", formatMs(latency.p50_ms), phases],
    ["90th percentile", formatMs(latency.p90_ms), phases],
    ["99th percentile", formatMs(latency.p99_ms), phases],
    ["Mean", formatMs(latency.mean_ms), phases],
    ["Requests", formatCount(latency.count), each],
    ["A second", formatCell(latency.per_second, "decimal"), each],
  ];
  return (
    <section class="card" aria-label="Request latency">
      <header class="section-head">
        <h2>Request latency</h2>
        <IfServed>
          <a href={phases}>Where a request’s time goes</a>
        </IfServed>
      </header>
      <dl class="figures">
        {figures.map(([name, text, href]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <Link class="quiet" href={href}>
                {text}
              </Link>
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

import type { Diff, DiffSide } from "../api/diff";
import { sessionHref } from "../app/route";
import { countOf, formatMs } from "../ui/format";

/** Both sessions' steps or requests in order, on one scale, to show the noise itself. */
export function Series({ diff: { a, b, per, time } }: { diff: Diff }) {
  const all = [...a.series_ms, ...b.series_ms];
  const [low, high] = [Math.min(...all), Math.max(...all)];
  const yOf = (ms: number) => `${high > low ? (100 * (high - ms)) / (high - low) : 50}%`;
  const half = (name: string, side: DiffSide, meanMs: number) => (
    <figure>
      <svg role="img" aria-label={`${name}: a mean of ${formatMs(meanMs)}`}>
        <line x1="0" x2="100%" y1={yOf(meanMs)} y2={yOf(meanMs)} />
        {side.series_ms.map((ms, index, { length }) => (
          <circle key={index} cx={`${(100 * (index + 0.5)) / length}%`} cy={yOf(ms)} r="2.5">
            <title>{formatMs(ms)}</title>
          </circle>
        ))}
      </svg>
      <figcaption>
        <a href={sessionHref("overview", side.session)}>
          {name}: {countOf(side.count, per)}, {countOf(side.hosts, "host")}
        </a>
      </figcaption>
    </figure>
  );
  const binned = [a, b].some((side) => side.count > side.series_ms.length);
  return (
    <section class="card series" aria-label="Times in order">
      <header class="section-head">
        <h2>{binned ? `Means of neighbouring ${per}s` : `Each ${per}`}, in order</h2>
      </header>
      <div class="series-scale muted">
        <span>{formatMs(high)}</span>
        <span>{formatMs(low)}</span>
      </div>
      {half("A", a, time.a_ms)}
      {half("B", b, time.b_ms)}
    </section>
  );
}

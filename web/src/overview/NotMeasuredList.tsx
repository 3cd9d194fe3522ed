import type { NotMeasured } from "../api/types";

const FIGURE_NAMES: Record<string, string> = {
  steps: "Steps",
  period_ms: "Step period",
  breakdown: "Breakdown",
  collective_ms: "Collectives",
  collective_wait_ms: "Waiting",
  clock_offset_ms: "Clock",
  stragglers: "Stragglers",
  flops_utilization: "Share of peak FLOP/s",
  peak_memory_bytes: "Peak memory",
};

export function NotMeasuredList({ figures }: { figures: NotMeasured[] }) {
  if (figures.length === 0) return null;
  return (
    <section aria-label="Not measured">
      <header class="section-head">
        <h2>Not measured</h2>
      </header>
      <dl class="pairs">
        {figures.map(({ figure, reason }) => (
          <div key={figure + reason}>
            <dt>{FIGURE_NAMES[figure] ?? figure}</dt>
            <dd>{reason}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

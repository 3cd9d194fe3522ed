import { formatMs } from "../ui/format";
import { CATEGORY_NAMES } from "../ui/Swatch";
import type { Segment } from "./segments";

const describe = ({ category, ms }: Segment) => `${CATEGORY_NAMES[category]}: ${formatMs(ms)}`;

/** `fullMs` is the time that fills the bar; bars that share it can be compared. */
export function StackedBar({ segments, fullMs }: { segments: Segment[]; fullMs: number }) {
  return (
    <div class="bar" role="img" aria-label={segments.map(describe).join(", ")}>
      {segments.map((segment) => (
        <i
          key={segment.category}
          class={`fill-${segment.category}`}
          style={{ width: `${(100 * segment.ms) / fullMs}%` }}
          title={describe(segment)}
        />
      ))}
    </div>
  );
}

import { useMemo, useRef, useState } from "preact/hooks";
import type { SearchSummary, TimeRange, Tracks } from "../api/timeline";
import { countOf, formatNs } from "../ui/format";
import { between, centredOn, pan, spanOf, zoom } from "./range";
import { LABEL_WIDTH } from "./screen";
import type { Navigator } from "./useNavigator";
import { type Point, usePointer } from "./usePointer";

interface Props {
  tracks: Tracks;
  matches: SearchSummary | null;
  navigator: Navigator;
}

/** The whole session: where its events and the matches lie, and which part is shown. */
export function Strip({ tracks, matches, navigator: { view, range, move } }: Props) {
  const duration = tracks.duration_ns;
  const element = useRef<HTMLDivElement>(null);
  const [dragged, setDragged] = useState<TimeRange | null>(null);
  const events = useMemo(() => barsOf(tracks.histogram, 0.04), [tracks]);
  const found = useMemo(() => barsOf(matches?.histogram ?? [], 0.45), [matches]);
  const total = useMemo(() => tracks.histogram.reduce((sum, count) => sum + count, 0), [tracks]);

  const perPixel = () => duration / (element.current?.clientWidth ?? 1);
  const timeOf = ({ x }: Point) => Math.max(0, Math.min(x * perPixel(), duration));
  const handlers = usePointer({
    hover() {},
    click: (point) => move((old) => centredOn(old, timeOf(point))),
    select(from, to, done) {
      const chosen = between(timeOf(from), timeOf(to));
      setDragged(done ? null : chosen);
      if (done) move(() => chosen);
    },
    move: (dx) => move((old) => pan(old, (-dx * perPixel()) / spanOf(old))),
    zoom: (factor) => move((old) => zoom(old, factor, 0.5)),
  });

  const over = (part: TimeRange) => ({
    left: `${(100 * part.start) / duration}%`,
    width: `${(100 * spanOf(part)) / duration}%`,
  });
  return (
    <div class="strip">
      <span class="clipped muted" style={{ width: LABEL_WIDTH }}>
        {formatNs(duration)}, {countOf(total, "event")}
      </span>
      <div ref={element} title="The whole session. Click to move, or drag to zoom." {...handlers}>
        <svg viewBox={`0 0 ${tracks.histogram.length} 1`} preserveAspectRatio="none" role="img">
          <title>Events over the whole session</title>
          <path class="strip-events" d={events} />
          <path class="strip-matches" d={found} />
        </svg>
        {view.marks.map((mark, index) => (
          <i key={index} class="strip-mark" style={over(mark)} />
        ))}
        {(dragged || spanOf(range) < duration) && (
          <i class="strip-window" style={over(dragged ?? range)} />
        )}
      </div>
    </div>
  );
}

/** Heights follow the square root, from `least` up, so that a lone event shows beside a burst. */
function barsOf(counts: number[], least: number): string {
  const most = Math.max(...counts);
  const bars = counts.map((count, x) => {
    const height = least + (0.9 - least) * Math.sqrt(count / most);
    return count > 0 ? `M${x} 1h1v-${height.toFixed(3)}h-1z` : "";
  });
  return bars.join("");
}

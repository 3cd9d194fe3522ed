import { useMemo } from "preact/hooks";
import type { WatchHistory } from "../api/watch";
import { categoriesIn } from "../overview/segments";
import { countOf, formatCount } from "../ui/format";
import { Swatch } from "../ui/Swatch";
import { useWidth } from "../ui/useWidth";
import type { Alert } from "./alerts";
import { barOf } from "./columns";
import { HEIGHT, WatchPlot } from "./WatchPlot";

export function WatchChart({ history, alerts }: { history: WatchHistory; alerts: Alert[] }) {
  const { windows, count } = history;
  const frame = useWidth();
  const categories = useMemo(() => {
    const bars = windows.map(barOf);
    const hasWhole = bars.some(([first]) => first?.category === "step");
    return [...categoriesIn(bars), ...(hasWhole ? (["step"] as const) : [])];
  }, [windows]);
  return (
    <section aria-label="Step time">
      <header class="section-head">
        <h2>Step time</h2>
        <span class="legend">
          {categories.map((category) => (
            <Swatch key={category} category={category} />
          ))}
          <span class="swatch">
            <i class="key-usual" />
            Usual
          </span>
          <span class="swatch">
            <i class="key-trouble" />
            In trouble
          </span>
          <span class="swatch">
            <i class="key-alert" />
            Alert
          </span>
        </span>
        <span class="aside muted">
          {count > windows.length && `The slowest ${formatCount(windows.length)} of `}
          {countOf(count, "window")}
        </span>
      </header>
      <div ref={frame.ref} class="plot watch-plot" style={{ height: HEIGHT }}>
        {frame.width > 0 && <WatchPlot windows={windows} alerts={alerts} width={frame.width} />}
      </div>
    </section>
  );
}

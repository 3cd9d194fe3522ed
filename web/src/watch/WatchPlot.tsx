import { useMemo, useState } from "preact/hooks";
import type { WatchWindow } from "../api/watch";
import { moved } from "../overview/cursor";
import { Axes } from "../tables/pictures/Axes";
import { Tip } from "../tables/pictures/Picture";
import { linearScale, roundTicks } from "../tables/pictures/scale";
import { formatDateTime, formatMs } from "../ui/format";
import { type Alert, lackOf, leadsOf, openWindow } from "./alerts";
import { Bars } from "./Bars";
import { columnsOf, topOf } from "./columns";
import { stretchesOf } from "./schedule";
import { tickText, timeTicks } from "./timeTicks";
import { WindowDetails } from "./WindowDetails";
import { alertName } from "./wording";

export const HEIGHT = 290;
const MARGIN = { top: 20, right: 16, bottom: 36, left: 58 };
const LEAST_TICK_GAP = 70;
const KEYS = "Arrows move from window to window, and Enter opens one that was kept.";

function layoutOf(windows: WatchWindow[], width: number) {
  const stretches = stretchesOf(windows);
  const from = Math.min(...stretches.map((each) => each.from));
  const to = Math.max(...stretches.map((each) => each.to));
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const ticks = timeTicks(from, to, Math.floor((right - left) / LEAST_TICK_GAP));
  const x = linearScale(from, to, left, right, ticks);
  const top = topOf(windows);
  const y = linearScale(0, top, HEIGHT - MARGIN.bottom, MARGIN.top, roundTicks(0, top, 6));
  const days = new Set([from, to].map((time) => formatDateTime(new Date(time)).split(" ")[0]));
  const title = `Local time, ${[...days].join(" to ")}`;
  return { stretches, x, y, title, columns: columnsOf(stretches, x.at) };
}

interface Props {
  windows: WatchWindow[];
  alerts: Alert[];
  width: number;
}

/** Step time over wall-clock time, which can be read and opened by pointer or by keys. */
export function WatchPlot({ windows, alerts, width }: Props) {
  const layout = useMemo(() => layoutOf(windows, width), [windows, width]);
  const { stretches, x, y, title, columns } = layout;
  const bars = useMemo(() => <Bars columns={columns} y={y} />, [layout]);
  // A window's time, which still means that window after a refresh.
  const [pointed, setPointed] = useState<number | null>(null);
  const place = stretches.findIndex(({ from }) => from === pointed);
  const cursor = stretches[place];
  const point = (window?: WatchWindow) => setPointed(window?.unix_ms ?? null);

  const windowAt = ({ clientX, currentTarget }: MouseEvent) => {
    const pixel = clientX - (currentTarget as Element).getBoundingClientRect().left;
    return columns.find(({ left, right }) => left <= pixel && pixel < right)?.window;
  };
  const onClick = (event: MouseEvent) => {
    const window = windowAt(event);
    point(window);
    if (window) openWindow(window);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const from = { row: 0, column: cursor ? place : windows.length - 1 };
    const size = { rows: 1, columns: windows.length };
    const next = moved(from, event.key, event.shiftKey ? 10 : 1, size);
    if (next) point(windows[next.column]);
    else if (event.key === "Enter" && cursor) openWindow(cursor.window);
    else if (event.key === "Escape") point();
    else return;
    event.preventDefault();
  };
  const onFocus = ({ currentTarget }: FocusEvent) => {
    if ((currentTarget as Element).matches(":focus-visible")) point(windows.at(-1));
  };

  return (
    <>
      <svg
        class={cursor?.window.session ? "leading" : undefined}
        width={width}
        height={HEIGHT}
        role="application"
        aria-label={`Step time. ${KEYS}`}
        tabindex={0}
        onPointerMove={(event) => point(windowAt(event))}
        onPointerLeave={() => point()}
        onClick={onClick}
        onKeyDown={onKeyDown}
        onFocus={onFocus}
        onBlur={() => point()}
      >
        <Axes x={x} y={y} xTitle={title} xText={tickText} yText={formatMs} />
        {bars}
        {cursor && (
          <rect
            class="cursor"
            x={Math.floor(x.at(cursor.from))}
            width={Math.max(x.at(cursor.to) - x.at(cursor.from), 1)}
            y={y.end}
            height={y.start - y.end}
          />
        )}
      </svg>
      {[...alerts].reverse().map((alert) => (
        <Mark
          key={alert.window.unix_ms}
          alert={alert}
          x={x.at(alert.window.unix_ms)}
          onPoint={point}
        />
      ))}
      <div aria-live="polite">
        {cursor && (
          <Tip x={x.at(cursor.from)} y={MARGIN.top} width={width}>
            <WindowDetails window={cursor.window} />
          </Tip>
        )}
      </div>
    </>
  );
}

interface MarkProps {
  alert: Alert;
  x: number;
  onPoint(window?: WatchWindow): void;
}

function Mark({ alert: { window, finding }, x, onPoint }: MarkProps) {
  const [lead] = leadsOf(window);
  const label = `Alert: ${alertName(finding)}`;
  const shared = {
    class: "alert-mark",
    style: { left: x },
    onPointerEnter: () => onPoint(window),
    onPointerLeave: () => onPoint(),
  };
  // The list below has the same links, so Tab need not stop at each mark.
  return lead ? (
    <a {...shared} href={lead.href} tabIndex={-1} aria-label={label} />
  ) : (
    <span {...shared} role="img" aria-label={`${label}. ${lackOf(window)}`} />
  );
}

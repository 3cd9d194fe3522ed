import type { ComponentChildren } from "preact";
import type { Picked, TimelineApi } from "../api/timeline";
import { useResource } from "../api/useResource";
import { countOf, formatCount, formatNs, sentence } from "../ui/format";
import { Swatch } from "../ui/Swatch";
import type { Row } from "./layout";
import { formatReading } from "./nodes";
import type { Hit } from "./picture";
import { spanOf } from "./range";
import type { Point } from "./usePointer";

const POINTER_GAP = 14;
/** What is under the pointer takes a request, which is made only where the pointer slows down. */
const REST_MS = 30;

interface Props {
  api: TimelineApi;
  search: string;
  row: Row;
  hit: Hit;
  point: Point;
  area: { width: number; height: number };
}

/** Give it a key for each row, so that it never shows one row's event over another. */
export function Tooltip({ api, search, row, hit, point, area }: Props) {
  const { data, error } = useResource(
    async (signal) => {
      await new Promise((rested) => setTimeout(rested, REST_MS));
      return signal.aborted
        ? null
        : { hit, ...(await api.pick(row.spec, hit.range, search, signal)) };
    },
    JSON.stringify([api.key, hit.range]),
  );
  if (!error && !data?.event && !data?.values) return null;
  return (
    <TooltipBox point={point} area={area}>
      {error
        ? `${sentence(error.message)} Click to try again.`
        : data && <Content row={row} {...data} />}
    </TooltipBox>
  );
}

type BoxProps = Pick<Props, "point" | "area"> & { children: ComponentChildren };

export function TooltipBox({ point: { x, y }, area, children }: BoxProps) {
  // It opens towards the side that has room.
  const style = {
    ...(x < area.width * 0.6 ? { left: x + POINTER_GAP } : { right: area.width - x + POINTER_GAP }),
    ...(y < area.height / 2 ? { top: y + POINTER_GAP } : { bottom: area.height - y + POINTER_GAP }),
  };
  return (
    <div class="tooltip" role="tooltip" style={style}>
      {children}
    </div>
  );
}

function Content({ row: { counter }, hit, event, values }: Picked & { row: Row; hit: Hit }) {
  if (counter && values) {
    const [least, most] = [values.least, values.most].map((value) => formatReading(counter, value));
    return (
      <>
        <code>{counter.name}</code>
        <p>
          <strong>{least === most ? most : `${least} to ${most}`}</strong>
          {values.readings > 1 && <span>{countOf(values.readings, "reading")} in this pixel</span>}
        </p>
      </>
    );
  }
  if (!event) return null;
  const crowded = hit.count > 1 && event.duration_ns < 3 * spanOf(hit.range);
  return (
    <>
      <code>{event.name}</code>
      <p>
        <Swatch category={event.kind} />
        <strong>{formatNs(event.duration_ns)}</strong>
        {crowded && <span>one of {formatCount(hit.count)} drawn together</span>}
      </p>
    </>
  );
}

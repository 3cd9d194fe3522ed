import { useEffect, useState } from "preact/hooks";
import type { Snapshot } from "../api/client";
import { formatCount, formatNs } from "../ui/format";
import { Swatch } from "../ui/Swatch";
import type { Pick } from "./picture";
import { spanOf } from "./range";
import { useEvent } from "./useEvent";
import type { Point } from "./usePointer";

const POINTER_GAP = 14;
/** The exact duration takes a request, which is made only where the pointer rests. */
const REST_MS = 80;

interface Props {
  snapshot: Snapshot;
  picked: Pick;
  point: Point;
  area: { width: number; height: number };
}

export function Tooltip({ snapshot, picked, point: { x, y }, area }: Props) {
  const { slice, range } = picked;
  // It opens towards the side that has room.
  const style = {
    ...(x < area.width * 0.6 ? { left: x + POINTER_GAP } : { right: area.width - x + POINTER_GAP }),
    ...(y < area.height / 2 ? { top: y + POINTER_GAP } : { bottom: area.height - y + POINTER_GAP }),
  };
  return (
    <div class="tooltip" role="tooltip" style={style}>
      <code>{slice.name}</code>
      <p>
        <Swatch category={slice.kind} />
        <Extent key={JSON.stringify([slice.lane, range])} snapshot={snapshot} picked={picked} />
      </p>
    </div>
  );
}

function Extent({ snapshot, picked }: { snapshot: Snapshot; picked: Pick }) {
  const [rested, setRested] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setRested(true), REST_MS);
    return () => clearTimeout(timer);
  }, []);
  const place = { lane: picked.slice.lane, range: picked.range };
  const { found } = useEvent(snapshot, rested ? place : null);
  if (!found) return null;
  // A long event's count includes the short ones before it in its first pixel.
  const crowded = picked.slice.count > 1 && spanOf(found.range) < 2 * spanOf(picked.range);
  return (
    <>
      <strong>{formatNs(found.event.duration_ns)}</strong>
      {crowded && <span>one of {formatCount(picked.slice.count)} drawn together</span>}
    </>
  );
}

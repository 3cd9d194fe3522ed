import { useEffect, useLayoutEffect, useMemo, useReducer } from "preact/hooks";
import { ApiError, getSlices, type Snapshot } from "../api/client";
import type { Row } from "./layout";
import { PictureLoader } from "./loader";
import type { Scale } from "./range";

/** Loads `rows` at `scale`, and renders the component again as their pictures arrive. */
export function usePictures(snapshot: Snapshot, rows: Row[], scale: Scale) {
  const [, refresh] = useReducer<number, void>((count) => count + 1, 0);
  const loader = useMemo(
    () =>
      new PictureLoader(
        (lanes, { range, width }, signal) => getSlices(snapshot, lanes, range, width, signal),
        refresh,
      ),
    [snapshot],
  );
  useEffect(() => () => loader.cancel(), [loader]);
  useLayoutEffect(() => loader.want(rows, scale), [loader, rows, scale]);

  const error = loader.failure === null ? null : ApiError.from(loader.failure);
  return { pictures: loader.pictures, busy: loader.busy, error };
}

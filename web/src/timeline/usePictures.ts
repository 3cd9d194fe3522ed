import { useEffect, useLayoutEffect, useMemo, useReducer } from "preact/hooks";
import { ApiError } from "../api/client";
import type { TimelineApi } from "../api/timeline";
import { PictureLoader, type Wanted } from "./loader";

/** Loads the rows, and renders the component again as their pictures arrive. */
export function usePictures(api: TimelineApi, { rows, scale, search }: Wanted) {
  const [revision, refresh] = useReducer<number, void>((count) => count + 1, 0);
  const loader = useMemo(
    () =>
      new PictureLoader(
        (specs, { scale, search }, signal) =>
          api.slices(specs, scale.range, scale.width, search, signal),
        refresh,
      ),
    [api],
  );
  useEffect(() => () => loader.cancel(), [loader]);
  useLayoutEffect(() => loader.want({ rows, scale, search }), [loader, rows, scale, search]);

  const error = loader.failure === null ? null : ApiError.from(loader.failure);
  return { pictures: loader.pictures, revision, busy: loader.busy, error };
}

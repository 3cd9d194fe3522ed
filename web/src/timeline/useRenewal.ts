import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { ApiError } from "../api/client";
import type { Tracks } from "../api/timeline";

/**
 * Fetches the tracks again when one of `errors` says that the files have changed. Gives the error
 * to show: any other, or that one if the tracks came back unchanged and it has happened again.
 */
export function useRenewal(tracks: Tracks, errors: (ApiError | null)[], reload: () => void) {
  const renewed = useRef<Tracks | null>(null);
  const inVain = renewed.current !== tracks && renewed.current?.version === tracks.version;
  const outdated = errors.some((error) => error?.outdated);
  useEffect(() => {
    if (!outdated || inVain) return;
    renewed.current = tracks;
    reload();
  }, [outdated]);
  return errors.find((error) => error && (inVain || !error.outdated)) ?? null;
}

/** Tells the timeline, which shows all failures in one place, of a part's error while it lasts. */
export function useReport(error: ApiError | null, onFail: (error: ApiError | null) => void): void {
  useLayoutEffect(() => {
    if (!error) return undefined;
    onFail(error);
    return () => onFail(null);
  }, [error?.message]);
}

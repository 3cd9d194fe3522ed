import type { Session } from "../api/types";
import { usePolled } from "../api/usePolled";
import type { Resource } from "../api/useResource";
import { getWatch, type Watch, type WatchHistory } from "../api/watch";

export interface Fetched {
  history: WatchHistory;
  stamp: string;
  /** `modified` is in whole seconds, so only a second fetch is sure to have all that it covers. */
  isSettled: boolean;
}

/** A history can be a megabyte, so it is fetched again only when it or the sessions have changed. */
export function useHistory(
  watch: Watch,
  hours: number | null,
  sessions: Session[],
): Resource<Fetched> {
  return usePolled<Fetched>(
    async (signal, last) => {
      const stamp = JSON.stringify([watch.modified, sessions.map(({ name }) => name)]);
      const isUnchanged = last?.stamp === stamp;
      if (isUnchanged && last.isSettled) return last;
      return { history: await getWatch(watch.name, hours, signal), stamp, isSettled: isUnchanged };
    },
    JSON.stringify([watch.name, hours]),
  );
}

import { useRef } from "preact/hooks";
import { pollWhileVisible } from "./poll";
import { type Resource, useReplies } from "./useResource";

/**
 * As `useResource`, but calls `load` again and again while the page is visible. `last` is the
 * previous reply to this key.
 */
export function usePolled<T>(
  load: (signal: AbortSignal, last: T | null) => Promise<T>,
  key: string,
): Resource<T> {
  const latestLoad = useRef(load);
  latestLoad.current = load;

  return useReplies<T>(key, (signal, settle) => {
    let last: T | null = null;
    async function loadNext() {
      last = await latestLoad.current(signal, last);
      return last;
    }
    pollWhileVisible(() => settle(loadNext()), signal);
  });
}

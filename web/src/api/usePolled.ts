import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "./client";
import type { Resource } from "./useResource";

const POLL_MS = 2000;

/**
 * As `useResource`, but calls `load` again and again while the page is visible. A call waits for
 * the one before, so a slow server still gets to answer. `last` is the previous reply to this key.
 */
export function usePolled<T>(
  load: (signal: AbortSignal, last: T | null) => Promise<T>,
  key: string,
): Resource<T> {
  const [reply, setReply] = useState<{ key: string; data: T } | null>(null);
  const [failure, setFailure] = useState<{ key: string; error: ApiError } | null>(null);
  const [attempt, setAttempt] = useState(0);
  const latestLoad = useRef(load);
  latestLoad.current = load;

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let last: T | null = null;
    let timer = 0;
    let polling = false;

    async function poll() {
      polling = true;
      try {
        last = await latestLoad.current(signal, last);
        if (signal.aborted) return;
        setReply({ key, data: last });
        setFailure(null);
      } catch (thrown) {
        if (signal.aborted) return;
        setFailure({ key, error: ApiError.from(thrown) });
      }
      polling = false;
      timer = setTimeout(pollIfVisible, POLL_MS);
    }

    function pollIfVisible() {
      clearTimeout(timer);
      if (!document.hidden && !polling) poll();
    }

    document.addEventListener("visibilitychange", pollIfVisible, { signal });
    poll();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [key, attempt]);

  const reload = useCallback(() => setAttempt((count) => count + 1), []);
  return {
    data: reply ? reply.data : null,
    current: reply?.key === key ? reply.data : null,
    error: failure?.key === key ? failure.error : null,
    reload,
  };
}

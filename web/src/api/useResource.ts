import { useCallback, useEffect, useState } from "preact/hooks";
import { ApiError } from "./client";

export interface Resource<T> {
  /** The last good reply. It stays during a reload and after a failed one. */
  data: T | null;
  /** `data` if it answers the present key, and not an earlier one. */
  current: T | null;
  /** Of the present key. */
  error: ApiError | null;
  reload(): void;
}

/** Calls `load` at first and whenever `key` changes, cancelling the call before. */
export function useResource<T>(
  load: (signal: AbortSignal) => Promise<T>,
  key: string,
): Resource<T> {
  return useReplies<T>(key, (signal, settle) => settle(load(signal)));
}

/**
 * Calls `start` at first, on a reload and whenever `key` changes. It hands each request to
 * `settle`, which records the reply or the failure unless `signal` has aborted.
 */
export function useReplies<T>(
  key: string,
  start: (signal: AbortSignal, settle: (request: Promise<T>) => Promise<void>) => void,
): Resource<T> {
  const [reply, setReply] = useState<{ key: string; data: T } | null>(null);
  const [failure, setFailure] = useState<{ key: string; error: ApiError } | null>(null);
  const [attempt, setAttempt] = useState(0);

  // `key` stands for all that `start` captures.
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    setFailure(null);
    start(signal, (request) =>
      request.then(
        (data) => {
          if (signal.aborted) return;
          setReply({ key, data });
          setFailure(null);
        },
        (thrown) => {
          if (!signal.aborted) setFailure({ key, error: ApiError.from(thrown) });
        },
      ),
    );
    return () => controller.abort();
  }, [key, attempt]);

  const reload = useCallback(() => setAttempt((count) => count + 1), []);
  return {
    data: reply ? reply.data : null,
    current: reply?.key === key ? reply.data : null,
    error: failure?.key === key ? failure.error : null,
    reload,
  };
}

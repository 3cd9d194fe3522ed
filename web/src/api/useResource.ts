import { useCallback, useEffect, useState } from "preact/hooks";
import { ApiError } from "./client";

export interface Resource<T> {
  /** The last good reply. It stays during a reload and after a failed one. */
  data: T | null;
  error: ApiError | null;
  reload(): void;
}

/** Calls `load` at first and whenever `key` changes, cancelling the call before. */
export function useResource<T>(
  load: (signal: AbortSignal) => Promise<T>,
  key: string,
): Resource<T> {
  const [state, setState] = useState<Omit<Resource<T>, "reload">>({ data: null, error: null });
  const [attempt, setAttempt] = useState(0);

  // `key` stands for all that `load` captures.
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    load(signal).then(
      (data) => signal.aborted || setState({ data, error: null }),
      (thrown) =>
        signal.aborted || setState(({ data }) => ({ data, error: ApiError.from(thrown) })),
    );
    return () => controller.abort();
  }, [key, attempt]);

  const reload = useCallback(() => {
    setState(({ data }) => ({ data, error: null }));
    setAttempt((count) => count + 1);
  }, []);
  return { ...state, reload };
}

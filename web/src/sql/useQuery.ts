import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "../api/client";
import { getQuery, type QueryResult } from "../api/query";

export type Run =
  | { state: "none" | "running" | "stopped" }
  | { state: "failed"; message: string }
  | { state: "done"; result: QueryResult; elapsedMs: number };

/** Runs `sql` at first and whenever it or `key` changes. The server drops a query that is stopped. */
export function useQuery(session: string, sql: string | null, key: string): [Run, () => void] {
  const [run, setRun] = useState<Run>({ state: sql === null ? "none" : "running" });
  const current = useRef<AbortController>();

  useEffect(() => {
    if (sql === null) return;
    const controller = new AbortController();
    const { signal } = controller;
    const started = performance.now();
    current.current = controller;
    setRun({ state: "running" });
    getQuery(session, sql, signal).then(
      (result) =>
        signal.aborted || setRun({ state: "done", result, elapsedMs: performance.now() - started }),
      (thrown) =>
        signal.aborted || setRun({ state: "failed", message: ApiError.from(thrown).message }),
    );
    return () => controller.abort();
  }, [session, sql, key]);

  const stop = () => {
    current.current?.abort();
    setRun({ state: "stopped" });
  };
  return [run, stop];
}

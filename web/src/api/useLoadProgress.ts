import { createContext } from "preact";
import { useEffect, useState } from "preact/hooks";
import { awaitedSessions, get } from "./client";

const POLL_MS = 250;

export interface LoadProgress {
  session: string;
  files: number;
  files_done: number;
  bytes: number;
  bytes_done: number;
}

/** How far the server is with a session that this page is waiting for. */
export const LoadProgressContext = createContext<LoadProgress | null>(null);

/** Asks only while a request about a session is overdue. `listedName` resolves other names. */
export function useLoadProgress(listedName: (name: string) => string): LoadProgress | null {
  const [loads, setLoads] = useState<LoadProgress[]>([]);
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let timer = 0;
    async function poll() {
      // If this fails, so will the request that it is about, and that one is reported.
      const now =
        awaitedSessions(POLL_MS).length > 0
          ? await get<LoadProgress[]>("progress", {}, signal).catch(() => [])
          : [];
      if (signal.aborted) return;
      setLoads((before) => (before.length + now.length > 0 ? now : before));
      timer = setTimeout(poll, POLL_MS);
    }
    poll();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, []);
  const awaited = loads.length > 0 ? awaitedSessions(0).map(listedName) : [];
  return loads.find(({ session }) => awaited.includes(session)) ?? null;
}

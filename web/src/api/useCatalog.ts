import { useEffect, useState } from "preact/hooks";
import { ApiError, getAbout, getSessions, getStatus } from "./client";
import { pollWhileVisible } from "./poll";
import type { About, Session, Status } from "./types";
import { whileServerAnswers } from "./watchdog";

export interface Catalog {
  about: About | null;
  /** The last good listing. It stays while the server is away. */
  listing: (Status & { sessions: Session[] }) | null;
  error: ApiError | null;
  /** Counts the times that the server or its bucket came back, so that views know to try again. */
  recoveries: number;
}

/** Follows the log directory while the page is visible. Null until the first answer. */
export function useCatalog(): Catalog | null {
  const [catalog, setCatalog] = useState<Catalog | null>(null);

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let latest: Catalog = { about: null, listing: null, error: null, recoveries: 0 };

    async function list(attempt: AbortSignal) {
      // After an error, the server may be another one.
      const about = latest.about && !latest.error ? latest.about : getAbout(attempt);
      const listed = Promise.all([getSessions(attempt), getStatus(attempt)]);
      // A listing that fails must not cost the page its `about`.
      const [told] = await Promise.allSettled([about, listed]);
      if (told.status === "rejected") throw told.reason;
      latest = { ...latest, about: told.value };
      return listed;
    }

    async function poll() {
      try {
        const [sessions, status] = await whileServerAnswers(list);
        const recovered = latest.error !== null || (latest.listing?.error && !status.error);
        const recoveries = latest.recoveries + (recovered ? 1 : 0);
        latest = { ...latest, listing: { ...status, sessions }, error: null, recoveries };
      } catch (thrown) {
        latest = { ...latest, error: ApiError.from(thrown) };
      }
      if (!signal.aborted) setCatalog(latest);
    }

    pollWhileVisible(poll, signal);
    return () => controller.abort();
  }, []);

  return catalog;
}

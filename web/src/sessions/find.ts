import type { Session } from "../api/types";

/** A link may name a session by any of the folders that were merged into it. */
export function findSession(sessions: Session[], wanted: string | null): Session | undefined {
  return sessions.find((session) =>
    [session, ...session.merged_from].some(({ name }) => name === wanted),
  );
}

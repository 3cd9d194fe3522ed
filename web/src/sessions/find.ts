import type { Session } from "../api/types";
import { matches } from "../ui/filter";
import { formatDateTime } from "../ui/format";

/** Hosts that join late move a session's time a little. Another capture moves it by more. */
const SAME_CAPTURE_MS = 60_000;

const foldersOf = (session: Session) => [session, ...session.merged_from];

/**
 * As the server does: by the name of the session, or of a folder that was merged into it; or else
 * by the last part of a folder's path, if only one session has it.
 */
export function findSession(sessions: Session[], wanted: string | null): Session | undefined {
  const named = sessions.find((each) => foldersOf(each).some(({ name }) => name === wanted));
  if (named) return named;
  const [first, second] = sessions.filter((each) =>
    foldersOf(each).some(({ location }) => location.split("/").at(-1) === wanted),
  );
  return second ? undefined : first;
}

/** Whether two entries of listings made at different times are the same capture. */
function isSameCapture(earlier: Session, later: Session): boolean {
  const places = new Set(foldersOf(earlier).map(({ location }) => location));
  if (!foldersOf(later).some(({ location }) => places.has(location))) return false;
  if (!earlier.captured || !later.captured) return true;
  return Math.abs(Date.parse(later.captured) - Date.parse(earlier.captured)) <= SAME_CAPTURE_MS;
}

/** The entry that `earlier` has become. A folder may hold several captures, seconds apart. */
export function findAgain(sessions: Session[], earlier: Session): Session | undefined {
  const distance = (later: Session) =>
    later.name === earlier.name ? -1 : Math.abs(+timeOf(later) - +timeOf(earlier));
  return sessions
    .filter((later) => isSameCapture(earlier, later))
    .sort((a, b) => distance(a) - distance(b))[0];
}

/** Those that have each word of `search` in their name, their hosts or their local time. */
export function searchSessions(sessions: Session[], search: string): Session[] {
  const textsOf = (session: Session) => [
    ...foldersOf(session).map(({ name }) => name),
    formatDateTime(timeOf(session)),
    ...session.hosts,
  ];
  return search ? sessions.filter((session) => matches(search, textsOf(session))) : sessions;
}

/** When it was captured, or if that is not known, last written. */
export function timeOf({ captured, modified }: Session): Date {
  return new Date(captured ?? modified);
}

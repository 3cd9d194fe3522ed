import type { Session } from "../api/types";

/** What every view of a session is given. */
export interface SessionPageProps {
  session: string;
  /** Changes when the view should fetch its data again. */
  revision: string;
  /** All that the log directory holds, newest first. */
  sessions: Session[];
  params: URLSearchParams;
}

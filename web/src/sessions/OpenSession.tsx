import { useRef, useState } from "preact/hooks";
import { getReport } from "../api/client";
import type { Session } from "../api/types";
import { useResource } from "../api/useResource";
import { SESSION_PAGES } from "../app/pages";
import { type SessionView, sessionHref } from "../app/route";
import { formatDateTime } from "../ui/format";
import { HostNames } from "../ui/HostNames";
import { NoSession, Unopened } from "../ui/Unopened";
import { findAgain, findSession, timeOf } from "./find";

interface Props {
  view: SessionView;
  name: string;
  params: URLSearchParams;
  sessions: Session[];
  recoveries: number;
}

/** A view of one capture. It stays with that capture when its name comes to mean another. */
export function OpenSession({ view, name, params, sessions, recoveries }: Props) {
  const opened = useRef<Session | undefined>(undefined);
  const [, redraw] = useState(0);
  const named = findSession(sessions, name);
  const earlier = opened.current ?? named;
  const listed = earlier && findAgain(sessions, earlier);
  opened.current = listed ?? earlier;

  // The listing may lag behind a new session, so only the server can say that there is none.
  const unlisted = useResource(
    async (signal) => (earlier ? null : getReport(name, signal)),
    `${Boolean(earlier)}/${recoveries}`,
  );

  if (unlisted.error?.status === 404) {
    return <Unopened error={unlisted.error} onRetry={unlisted.reload} />;
  }
  if (earlier && !named && !listed) {
    return (
      <NoSession title="This session was deleted">
        <Capture session={earlier} /> is no longer in the log directory.
      </NoSession>
    );
  }
  if (earlier && named && !listed) {
    const accept = () => {
      opened.current = named;
      redraw((count) => count + 1);
    };
    return <Replaced view={view} gone={earlier} by={named} onAccept={accept} />;
  }
  const SessionPage = SESSION_PAGES[view];
  return (
    <HostNames hosts={listed?.hosts ?? []}>
      <SessionPage
        session={listed && listed !== named ? listed.name : name}
        revision={`${listed?.version}/${recoveries}`}
        sessions={sessions}
        params={params}
      />
    </HostNames>
  );
}

interface ReplacedProps {
  view: SessionView;
  gone: Session;
  by: Session;
  onAccept(): void;
}

function Replaced({ view, gone, by, onAccept }: ReplacedProps) {
  const open = (
    <a class="button" href={sessionHref(view, by.name)} onClick={onAccept}>
      Open that one
    </a>
  );
  return (
    <NoSession title="This session was deleted or replaced" action={open}>
      You were looking at <Capture session={gone} />. The link now leads to another capture:{" "}
      <Capture session={by} />.
    </NoSession>
  );
}

function Capture({ session }: { session: Session }) {
  return (
    <>
      <code>{session.name}</code> of {formatDateTime(timeOf(session))}
    </>
  );
}

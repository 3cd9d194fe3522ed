import { useRef, useState } from "preact/hooks";
import type { Session } from "../api/types";
import { SESSION_PAGES } from "../app/pages";
import { hrefOf, type SessionView, sessionHref } from "../app/route";
import { formatDateTime } from "../ui/format";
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

  if (earlier && named && !listed) {
    const accept = () => {
      opened.current = named;
      redraw((count) => count + 1);
    };
    return <Replaced view={view} gone={earlier} by={named} onAccept={accept} />;
  }
  const SessionPage = SESSION_PAGES[view];
  return (
    <SessionPage
      session={listed && listed !== named ? listed.name : name}
      revision={`${listed?.version}/${recoveries}`}
      sessions={sessions}
      params={params}
    />
  );
}

interface ReplacedProps {
  view: SessionView;
  gone: Session;
  by: Session;
  onAccept(): void;
}

function Replaced({ view, gone, by, onAccept }: ReplacedProps) {
  return (
    <main class="empty" role="alert">
      <h1>This session was deleted or replaced</h1>
      <p>
        You were looking at <code>{gone.name}</code> of {formatDateTime(timeOf(gone))}. The link now
        leads to another capture: <code>{by.name}</code> of {formatDateTime(timeOf(by))}.
      </p>
      <div class="choices">
        <a class="button" href={sessionHref(view, by.name)} onClick={onAccept}>
          Open that one
        </a>
        <a href={hrefOf("sessions")}>See which sessions there are</a>
      </div>
    </main>
  );
}

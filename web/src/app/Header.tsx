import type { LoadProgress } from "../api/useLoadProgress";
import { CaptureChip } from "../capture/CaptureChip";
import type { RunningCaptures } from "../capture/useRunningCaptures";
import { describeLoad } from "../ui/Loading";
import { hrefOf, type Route, SESSION_VIEWS, sessionHref } from "./route";
import { ThemeSwitch } from "./ThemeSwitch";
import { resumingLink } from "./visits";

interface Props {
  route: Route;
  canCapture: boolean;
  captures: RunningCaptures;
  load: LoadProgress | null;
}

export function Header({ route, canCapture, captures, load }: Props) {
  const session = "session" in route ? route.session : null;
  const tab = (view: Route["view"], title: string, href: string) => (
    <a
      key={view}
      {...resumingLink(href, route)}
      aria-current={route.view === view ? "page" : undefined}
    >
      {title}
    </a>
  );
  return (
    <header class="header">
      <span class="brand">
        <img src="favicon.svg" alt="" width="16" height="16" />
        fleetprof
      </span>
      <nav aria-label="Views">
        {tab("sessions", "Sessions", hrefOf("sessions"))}
        {session !== null &&
          SESSION_VIEWS.map(({ id, title }) => tab(id, title, sessionHref(id, session)))}
        {tab("watch", "Watch", hrefOf("watch"))}
        {canCapture && tab("capture", "Capture", hrefOf("capture"))}
      </nav>
      {captures.ids.map((id) => (
        <CaptureChip key={id} id={id} onDismiss={() => captures.dismiss(id)} />
      ))}
      <span class="header-session clipped" title={session ?? undefined}>
        {load && <span class="header-load">Reading {describeLoad(load)} · </span>}
        {session}
      </span>
      <ThemeSwitch />
      {load && (
        <progress
          class="header-load"
          aria-label="Reading the session"
          value={load.bytes_done}
          max={load.bytes}
        />
      )}
    </header>
  );
}

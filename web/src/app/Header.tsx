import { SESSION_PAGES } from "./pages";
import { hrefOf, type Route, SESSION_VIEWS, sessionHref } from "./route";
import { ThemeSwitch } from "./ThemeSwitch";

export function Header({ route }: { route: Route }) {
  const session = "session" in route ? route.session : null;
  const tab = (view: Route["view"], title: string, href: string) => (
    <a key={view} href={href} aria-current={route.view === view ? "page" : undefined}>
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
          SESSION_VIEWS.filter(({ id }) => id in SESSION_PAGES).map(({ id, title }) =>
            tab(id, title, sessionHref(id, session)),
          )}
      </nav>
      <span class="header-session clipped" title={session ?? undefined}>
        {session}
      </span>
      <ThemeSwitch />
    </header>
  );
}

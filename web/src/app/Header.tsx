import { type Route, SESSION_VIEWS, sessionHref, sessionsHref } from "./route";

export function Header({ route }: { route: Route }) {
  return (
    <header class="header">
      <span class="brand">
        <img src="favicon.svg" alt="" width="16" height="16" />
        fleetprof
      </span>
      <nav aria-label="Views">
        <a href={sessionsHref()} aria-current={route.view === "sessions" ? "page" : undefined}>
          Sessions
        </a>
        {route.view !== "sessions" &&
          SESSION_VIEWS.map(({ id, title }) => (
            <a
              key={id}
              href={sessionHref(id, route.session)}
              aria-current={route.view === id ? "page" : undefined}
            >
              {title}
            </a>
          ))}
      </nav>
      {route.view !== "sessions" && (
        <span class="header-session clipped" title={route.session}>
          {route.session}
        </span>
      )}
    </header>
  );
}

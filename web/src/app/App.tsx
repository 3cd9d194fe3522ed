import type { ComponentType } from "preact";
import { useEffect } from "preact/hooks";
import { type Catalog, useCatalog } from "../api/useCatalog";
import { OverviewPage } from "../overview/OverviewPage";
import { SessionsPage } from "../sessions/SessionsPage";
import { TimelinePage } from "../timeline/TimelinePage";
import { Loading } from "../ui/Loading";
import { Header } from "./Header";
import { useRoute } from "./history";
import type { SessionPageProps } from "./page";
import type { Route, SessionView } from "./route";
import { Staleness } from "./Staleness";

const SESSION_PAGES: Record<SessionView, ComponentType<SessionPageProps>> = {
  overview: OverviewPage,
  timeline: TimelinePage,
};

export function App() {
  const { route, visit } = useRoute();
  const catalog = useCatalog();

  useEffect(() => {
    document.title = route.view === "sessions" ? "fleetprof" : `${route.session} · fleetprof`;
  }, [route]);

  return (
    <>
      <Header route={route} />
      {catalog && <Staleness catalog={catalog} />}
      {catalog ? (
        <Page key={visit} route={route} catalog={catalog} />
      ) : (
        <Loading>Looking for sessions…</Loading>
      )}
    </>
  );
}

function Page({ route, catalog }: { route: Route; catalog: Catalog }) {
  if (route.view === "sessions") return <SessionsPage catalog={catalog} params={route.params} />;
  const SessionPage = SESSION_PAGES[route.view];
  const listed = catalog.listing?.sessions.find((session) =>
    [session, ...session.merged_from].some(({ name }) => name === route.session),
  );
  const revision = `${listed?.version}/${catalog.recoveries}`;
  return <SessionPage session={route.session} revision={revision} params={route.params} />;
}

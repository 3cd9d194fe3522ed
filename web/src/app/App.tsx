import { useEffect } from "preact/hooks";
import { type Catalog, useCatalog } from "../api/useCatalog";
import { SessionsPage } from "../sessions/SessionsPage";
import { Loading } from "../ui/Loading";
import { Header } from "./Header";
import { useRoute } from "./history";
import { SESSION_PAGES } from "./pages";
import type { Route } from "./route";
import { Staleness } from "./Staleness";

export function App() {
  const { route, visit } = useRoute();
  const catalog = useCatalog();

  useEffect(() => {
    document.title = "session" in route ? `${route.session} · fleetprof` : "fleetprof";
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
  const SessionPage = "session" in route && SESSION_PAGES[route.view];
  if (!SessionPage) return <SessionsPage catalog={catalog} />;
  const sessions = catalog.listing?.sessions ?? [];
  const listed = sessions.find((session) =>
    [session, ...session.merged_from].some(({ name }) => name === route.session),
  );
  const revision = `${listed?.version}/${catalog.recoveries}`;
  return (
    <SessionPage
      session={route.session}
      revision={revision}
      sessions={sessions}
      params={route.params}
    />
  );
}

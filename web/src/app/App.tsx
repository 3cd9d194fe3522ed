import { useEffect } from "preact/hooks";
import type { Session } from "../api/types";
import { type Catalog, useCatalog } from "../api/useCatalog";
import { LoadProgressContext, useLoadProgress } from "../api/useLoadProgress";
import { CapturePage } from "../capture/CapturePage";
import { SessionsPage } from "../sessions/SessionsPage";
import { Loading } from "../ui/Loading";
import { Header } from "./Header";
import { useRoute } from "./history";
import { SESSION_PAGES } from "./pages";
import { type Route, titleOf } from "./route";
import { Staleness } from "./Staleness";

export function App() {
  const { route, visit } = useRoute();
  const catalog = useCatalog();
  const load = useLoadProgress((name) => findSession(catalog, name)?.name ?? name);

  useEffect(() => {
    document.title = titleOf(route);
  }, [route]);

  return (
    <LoadProgressContext.Provider value={load}>
      <Header route={route} canCapture={Boolean(catalog?.about?.capture)} load={load} />
      {catalog && <Staleness catalog={catalog} />}
      {catalog ? (
        <Page key={visit} route={route} catalog={catalog} />
      ) : (
        <Loading>Looking for sessions…</Loading>
      )}
    </LoadProgressContext.Provider>
  );
}

function findSession(catalog: Catalog | null, wanted: string): Session | undefined {
  return catalog?.listing?.sessions.find((session) =>
    [session, ...session.merged_from].some(({ name }) => name === wanted),
  );
}

function Page({ route, catalog }: { route: Route; catalog: Catalog }) {
  const { about, listing, recoveries } = catalog;
  if (route.view === "capture" && about?.capture) {
    return <CapturePage root={about.root} reach={about.capture} />;
  }
  const SessionPage = "session" in route && SESSION_PAGES[route.view];
  if (!SessionPage) return <SessionsPage catalog={catalog} />;
  return (
    <SessionPage
      session={route.session}
      revision={`${findSession(catalog, route.session)?.version}/${recoveries}`}
      sessions={listing?.sessions ?? []}
      params={route.params}
    />
  );
}

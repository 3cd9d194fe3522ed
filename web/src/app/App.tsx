import { useEffect } from "preact/hooks";
import { type Catalog, useCatalog } from "../api/useCatalog";
import { LoadProgressContext, useLoadProgress } from "../api/useLoadProgress";
import { CapturePage } from "../capture/CapturePage";
import { type RunningCaptures, useRunningCaptures } from "../capture/useRunningCaptures";
import { findSession } from "../sessions/find";
import { OpenSession } from "../sessions/OpenSession";
import { SessionsPage } from "../sessions/SessionsPage";
import { Loading } from "../ui/Loading";
import { WatchPage } from "../watch/WatchPage";
import { Header } from "./Header";
import { useRoute } from "./history";
import { type Route, titleOf } from "./route";
import { Staleness } from "./Staleness";

export function App() {
  const { route, visit } = useRoute();
  const catalog = useCatalog();
  const sessions = catalog?.listing?.sessions ?? [];
  const load = useLoadProgress((name) => findSession(sessions, name)?.name ?? name);
  const canCapture = Boolean(catalog?.about?.capture);
  const captures = useRunningCaptures(canCapture, visit);

  useEffect(() => {
    document.title = titleOf(route);
  }, [route]);

  return (
    <LoadProgressContext.Provider value={load}>
      <Header route={route} canCapture={canCapture} captures={captures} load={load} />
      {catalog && <Staleness catalog={catalog} />}
      {catalog ? (
        <Page key={visit} route={route} catalog={catalog} captures={captures} />
      ) : (
        <Loading>Looking for sessions…</Loading>
      )}
    </LoadProgressContext.Provider>
  );
}

interface PageProps {
  route: Route;
  catalog: Catalog;
  captures: RunningCaptures;
}

function Page({ route, catalog, captures }: PageProps) {
  const { about, listing, recoveries } = catalog;
  if (route.view === "capture" && about?.capture) {
    return <CapturePage root={about.root} reach={about.capture} onShow={captures.showOnPage} />;
  }
  if (route.view === "watch") return <WatchPage catalog={catalog} />;
  if (!("session" in route)) return <SessionsPage catalog={catalog} />;
  return (
    <OpenSession
      view={route.view}
      name={route.session}
      sessions={listing?.sessions ?? []}
      recoveries={recoveries}
      params={route.params}
    />
  );
}

import { useEffect } from "preact/hooks";
import type { Catalog } from "../api/useCatalog";
import { usePolled } from "../api/usePolled";
import { getWatches, type Watch } from "../api/watch";
import { useParams } from "../app/history";
import { hrefOf } from "../app/route";
import { WorkerNeeds } from "../capture/WorkerNeeds";
import { Failure } from "../ui/Failure";
import { shellQuote } from "../ui/format";
import { Loading } from "../ui/Loading";
import { History } from "./History";
import "../styles/watch.css";

const USUAL_RANGE = { id: "24", title: "24 h", hours: 24 };
const RANGES = [
  { id: "1", title: "1 h", hours: 1 },
  { id: "6", title: "6 h", hours: 6 },
  USUAL_RANGE,
  { id: "all", title: "All", hours: null },
];

export function WatchPage({ catalog }: { catalog: Catalog }) {
  const [params, update] = useParams();
  const listing = usePolled(getWatches, "");
  const watches = listing.data;
  const name = params.get("name") ?? watches?.[0]?.name ?? null;
  const range = RANGES.find(({ id }) => id === params.get("hours")) ?? USUAL_RANGE;

  // Two running watchers take turns at being the newest, and the page must stay with one.
  useEffect(() => {
    if (name !== null) update({ name });
  }, [name]);

  const failure = <Failure what="The watches could not be listed." of={listing} />;
  if (!watches) {
    return listing.error ? <main>{failure}</main> : <Loading>Looking for watches…</Loading>;
  }
  const watch = watches.find((each) => each.name === name);
  if (!watch) {
    return (
      <>
        {failure}
        {watches.length === 0 ? <NoWatches root={catalog.about?.root} /> : <Unknown name={name} />}
      </>
    );
  }
  return (
    <main class="page watch">
      {failure}
      <div class="watch-choice">
        <Picker watches={watches} watch={watch} onPick={(name) => update({ name }, "push")} />
        <fieldset class="joined" aria-label="Range" title="Up to the newest window">
          {RANGES.map(({ id, title }) => (
            <button
              key={id}
              type="button"
              aria-pressed={id === range.id}
              onClick={() => update({ hours: id }, "push")}
            >
              {title}
            </button>
          ))}
        </fieldset>
      </div>
      <History
        key={watch.name}
        watch={watch}
        hours={range.hours}
        sessions={catalog.listing?.sessions ?? []}
      />
    </main>
  );
}

interface PickerProps {
  watches: Watch[];
  watch: Watch;
  onPick(name: string): void;
}

function Picker({ watches, watch, onPick }: PickerProps) {
  if (watches.length === 1) {
    return (
      <span class="muted clipped" title={watch.location}>
        Watch <code>{watch.name}</code>
      </span>
    );
  }
  // By name, so that the choices do not move while the list is open.
  const names = watches.map(({ name }) => name).sort();
  return (
    <select
      aria-label="Watch"
      title={watch.location}
      value={watch.name}
      onChange={({ currentTarget }) => onPick(currentTarget.value)}
    >
      {names.map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}

function NoWatches({ root }: { root: string | undefined }) {
  return (
    <main class="empty">
      <h1>No job is watched yet</h1>
      <p>
        A watcher takes a short look at a running job every minute, and keeps the moments when it
        goes slow. Start one from a terminal, and its step times and alerts will appear here:
      </p>
      <pre>fleetprof watch -l {root ? shellQuote(root) : "LOGDIR"} -n HOST1,HOST2</pre>
      <p class="muted">
        <WorkerNeeds />
      </p>
    </main>
  );
}

function Unknown({ name }: { name: string | null }) {
  return (
    <main class="empty" role="alert">
      <h1>There is no such watch</h1>
      <p>
        <code>{name}</code> is not in the log directory. It may have been deleted.
      </p>
      <a href={hrefOf("watch")}>See the newest watch</a>
    </main>
  );
}

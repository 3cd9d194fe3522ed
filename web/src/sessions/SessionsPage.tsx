import type { Status } from "../api/types";
import type { Catalog } from "../api/useCatalog";
import { useParams } from "../app/history";
import { hrefOf } from "../app/route";
import { WorkerNeeds } from "../capture/WorkerNeeds";
import { FilterBox } from "../ui/FilterBox";
import { countOf, formatCount, formatSeconds, shellQuote } from "../ui/format";
import { Problems } from "../ui/Problems";
import { searchSessions } from "./find";
import { SessionTable } from "./SessionTable";

export function SessionsPage({ catalog }: { catalog: Catalog }) {
  const [params, update] = useParams();
  const filter = params.get("filter") ?? "";

  const { about, listing, error } = catalog;
  // An old empty listing must not pass for "nothing here" while nobody can look.
  if (!listing || (error && listing.sessions.length === 0)) {
    return (
      <main class="empty">
        <h1>Could not look for sessions</h1>
        <p>
          They will appear here as soon as the server can list them.
          {about && " To find out what stands in its way, run this on its machine:"}
        </p>
        {about && <pre>fleetprof doctor {shellQuote(about.root)}</pre>}
      </main>
    );
  }
  if (listing.sessions.length === 0)
    return <NoSessions status={listing} canCapture={Boolean(about?.capture)} />;

  const found = searchSessions(listing.sessions, filter);
  return (
    <main class="page">
      <Problems problems={listing.problems} />
      <section>
        <header class="section-head">
          <h1>Sessions</h1>
          <span class="muted clipped" title={listing.root}>
            {filter && `${formatCount(found.length)} of `}
            {formatCount(listing.sessions.length)} in <code>{listing.root}</code>
            {listing.slow && !error && !listing.error && <SlowSearch status={listing} />}
          </span>
          <FilterBox
            label="Search by run, host or time"
            value={filter}
            onChange={(text) => update({ filter: text })}
          />
        </header>
        {found.length > 0 ? (
          <SessionTable sessions={found} />
        ) : (
          <p class="muted">
            No name, host or time of the {countOf(listing.sessions.length, "session")} matches “
            {filter}”. <a href={hrefOf("sessions")}>Show all</a>
          </p>
        )}
      </section>
    </main>
  );
}

function SlowSearch({ status: { age_seconds: age, searching } }: { status: Status }) {
  if (age === null) return <> · still searching, so more may appear</>;
  return (
    <>
      {" "}
      · open and recent runs are current; the rest is as of {formatSeconds(age)} ago
      {searching && ", and being searched again"}
    </>
  );
}

function NoSessions({ status, canCapture }: { status: Status; canCapture: boolean }) {
  const { root, exists, problems } = status;
  return (
    <main class="empty">
      <Problems problems={problems} />
      <h1>{problems.length > 0 ? "No sessions in what could be read" : "No sessions yet"}</h1>
      <p>
        Looked for <code>.xplane.pb</code>, <code>.xplane.riegeli</code> and trace JSON files at any
        depth under <code>{root}</code>
        {!exists && ", which does not exist yet"}. This page keeps looking.
      </p>
      {canCapture && (
        <a class="button primary" href={hrefOf("capture")}>
          Capture a running job
        </a>
      )}
      <p>{canCapture ? "Or capture" : "Capture a running job"} from a terminal:</p>
      <pre>fleetprof capture -l {shellQuote(root)} -n HOST1,HOST2</pre>
      <p class="muted">
        <WorkerNeeds />
      </p>
    </main>
  );
}

import type { Session, Status } from "../api/types";
import type { Catalog } from "../api/useCatalog";
import { useParams } from "../app/history";
import { sessionHref } from "../app/route";
import { FilterBox } from "../ui/FilterBox";
import { matches } from "../ui/filter";
import {
  formatAge,
  formatBytes,
  formatCount,
  formatDateTime,
  formatSeconds,
  shellQuote,
} from "../ui/format";
import { Problems } from "../ui/Problems";
import { useShortList } from "../ui/useShortList";

const HOSTS_NAMED = 8;

export function SessionsPage({ catalog }: { catalog: Catalog }) {
  const [params, update] = useParams();
  const filter = params.get("filter") ?? "";

  const { listing, error } = catalog;
  // An old empty listing must not pass for "nothing here" while nobody can look.
  if (!listing || (error && listing.sessions.length === 0)) {
    return (
      <main class="empty">
        <h1>Could not look for sessions</h1>
        <p>They will appear here as soon as the server can list them.</p>
      </main>
    );
  }
  if (listing.sessions.length === 0) return <NoSessions status={listing} />;

  const found = listing.sessions.filter(({ name, hosts, merged_from: folders }) =>
    matches(filter, [name, ...hosts, ...folders.map((folder) => folder.name)]),
  );
  return (
    <main class="page">
      <Problems problems={listing.problems} />
      <section>
        <header class="section-head">
          <h1>Sessions</h1>
          <span class="muted clipped" title={listing.root}>
            {formatCount(listing.sessions.length)} in <code>{listing.root}</code>
            {listing.slow && !error && !listing.error && <SlowSearch status={listing} />}
          </span>
          <FilterBox
            label="Filter by name or host"
            value={filter}
            onChange={(text) => update({ filter: text })}
          />
        </header>
        {found.length > 0 ? (
          <SessionTable sessions={found} />
        ) : (
          <p class="muted">No session or host matches “{filter}”.</p>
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

function NoSessions({ status: { root, problems } }: { status: Status }) {
  return (
    <main class="empty">
      <Problems problems={problems} />
      <h1>{problems.length > 0 ? "No sessions in what could be read" : "No sessions yet"}</h1>
      <p>
        Looked for <code>.xplane.pb</code> and <code>.xplane.riegeli</code> files at any depth under{" "}
        <code>{root}</code>. Capture a running job, and its session appears here:
      </p>
      <pre>fleetprof capture -l {shellQuote(root)} -n HOST1,HOST2</pre>
      <p class="muted">
        Each worker must run a profiler server, as after{" "}
        <code>jax.profiler.start_server(9012)</code> or{" "}
        <code>tf.profiler.experimental.server.start(9012)</code>.
      </p>
    </main>
  );
}

function SessionTable({ sessions }: { sessions: Session[] }) {
  const { shown, toggle } = useShortList(sessions, 200, "session");
  return (
    <>
      <table aria-label="Sessions">
        <thead>
          <tr>
            <th>Session</th>
            <th colSpan={2}>Hosts</th>
            <th class="number">Size</th>
            <th colSpan={3}>Modified</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((session) => (
            <SessionRow key={session.name} session={session} />
          ))}
        </tbody>
      </table>
      {toggle}
    </>
  );
}

function SessionRow({ session }: { session: Session }) {
  const { name, location, hosts, bytes, modified, merged_from: folders } = session;
  const date = new Date(modified);
  const named = hosts.slice(0, HOSTS_NAMED).join(", ") + (hosts.length > HOSTS_NAMED ? ", …" : "");
  return (
    <tr>
      <th scope="row" class="session-name">
        <a href={sessionHref("overview", name)} title={location}>
          {name}
        </a>
      </th>
      <td class="number">{formatCount(hosts.length)}</td>
      <td class="muted clipped stretch" title={named}>
        {folders.length > 0 && (
          <span title={folders.map((folder) => folder.name).join("\n")}>
            merged from {formatCount(folders.length)} folders ·{" "}
          </span>
        )}
        {named}
      </td>
      <td class="number">{formatBytes(bytes)}</td>
      <td>
        <time dateTime={modified}>{formatDateTime(date)}</time>
      </td>
      <td class="muted">{formatAge(Date.now() - date.getTime())}</td>
      <td>
        <a href={sessionHref("timeline", name)}>Timeline</a>
      </td>
    </tr>
  );
}

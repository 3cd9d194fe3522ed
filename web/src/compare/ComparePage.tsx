import { type Diff, getDiff } from "../api/diff";
import { useResource } from "../api/useResource";
import type { SessionPageProps } from "../app/page";
import { findSession } from "../sessions/find";
import { Failure } from "../ui/Failure";
import { keepUnitsWithNumbers, sentence } from "../ui/format";
import { HostNames } from "../ui/HostNames";
import { Loading } from "../ui/Loading";
import { Notes } from "../ui/Notes";
import { Problems } from "../ui/Problems";
import { ChangeTables } from "./ChangeTables";
import { compareHref } from "./links";
import { Parts } from "./Parts";
import { Series } from "./Series";
import { SessionPicker } from "./SessionPicker";
import "../styles/compare.css";

export function ComparePage({ session, sessions, params, revision }: SessionPageProps) {
  const baseline = params.get("baseline");
  const [a, b] = [baseline, session].map((name) => findSession(sessions, name));
  return (
    <main class="page">
      <div class="compare-choice">
        <SessionPicker
          label="A, the baseline"
          sessions={sessions}
          value={baseline}
          hrefOf={(name) => compareHref(name, session)}
        />
        {baseline !== null && (
          <a class="button" href={compareHref(session, baseline)}>
            Swap
          </a>
        )}
        <SessionPicker
          label="B, judged against it"
          sessions={sessions}
          value={session}
          hrefOf={(name) => compareHref(baseline, name)}
        />
      </div>
      {baseline === null ? (
        <Invitation session={session} sessions={sessions} />
      ) : (
        <HostNames hosts={[a, b].flatMap((side) => side?.hosts ?? [])}>
          <Outcome a={baseline} b={session} revision={`${revision}/${a?.version}`} />
        </HostNames>
      )}
    </main>
  );
}

function Invitation({ session, sessions }: Pick<SessionPageProps, "session" | "sessions">) {
  const listed = findSession(sessions, session);
  const index = listed ? sessions.indexOf(listed) : -1;
  const neighbour = sessions[index + 1] ?? sessions[index - 1];
  return (
    <section class="empty">
      <h1>{neighbour ? "Choose a baseline" : "There is no other session to compare with"}</h1>
      <p>
        {neighbour
          ? "You will see how step time changed from it, what accounts for the change, and whether it stands out from noise."
          : "Capture the job again into this log directory, and the new session will appear here."}
      </p>
      {neighbour && (
        <a class="button primary" href={compareHref(neighbour.name, session)}>
          Compare with {neighbour.name}
        </a>
      )}
    </section>
  );
}

function Outcome({ a, b, revision }: { a: string; b: string; revision: string }) {
  const resource = useResource((signal) => getDiff(a, b, signal), revision);
  const { data, error, reload } = resource;
  if (error && !(data && error.disconnected)) {
    return (
      <section class="empty" role="alert">
        <h1>These sessions could not be compared</h1>
        <p>{sentence(error.message)}</p>
        <button type="button" onClick={reload}>
          Try again
        </button>
      </section>
    );
  }
  if (!data) return <Loading>Reading both sessions…</Loading>;
  return (
    <>
      <Failure what="What is shown may be out of date." of={resource} />
      <Changes diff={data} />
    </>
  );
}

function Changes({ diff }: { diff: Diff }) {
  const problems = (["a", "b"] as const).flatMap((side) =>
    diff[side].problems.map((each) => ({ ...each, file: `${each.file} of ${side.toUpperCase()}` })),
  );
  return (
    <>
      <Problems problems={problems} />
      <section class="compare-finding">
        <h1>{keepUnitsWithNumbers(diff.finding)}</h1>
        {diff.reasons.length > 0 && <p>{keepUnitsWithNumbers(diff.reasons.join(" "))}</p>}
        <Notes notes={diff.notes} />
      </section>
      <div class="compare-summary">
        <Parts diff={diff} />
        <Series diff={diff} />
      </div>
      <ChangeTables diff={diff} />
    </>
  );
}

import { useMemo } from "preact/hooks";
import type { Session } from "../api/types";
import type { Watch } from "../api/watch";
import { Failure } from "../ui/Failure";
import { HostNames } from "../ui/HostNames";
import { Loading } from "../ui/Loading";
import { Problems } from "../ui/Problems";
import { AlertList } from "./AlertList";
import { alertsOf } from "./alerts";
import { Status } from "./Status";
import { useHistory } from "./useHistory";
import { WatchChart } from "./WatchChart";

interface Props {
  watch: Watch;
  hours: number | null;
  sessions: Session[];
}

/** One watch: how the job is now, how it was, and its alerts. */
export function History({ watch, hours, sessions }: Props) {
  const resource = useHistory(watch, hours, sessions);
  // Another range stays while this one loads, but must not pass for one that failed.
  const history = (resource.error ? resource.current : resource.data)?.history;
  const alerts = useMemo(() => alertsOf(history?.windows ?? []), [history]);
  if (!history) {
    if (!resource.error) return <Loading>Reading the history…</Loading>;
    return <Failure what="The history could not be read." of={resource} />;
  }
  const newest = history.windows.at(-1);
  return (
    <HostNames hosts={alerts.flatMap(({ finding }) => finding.host ?? [])}>
      <Failure what="What is shown may be out of date." of={resource} />
      <Problems problems={history.problems} />
      {newest ? (
        <>
          <Status newest={newest} alerts={alerts} isCurrent={!resource.error} />
          <WatchChart history={history} alerts={alerts} />
          <AlertList alerts={alerts} open={newest.open} />
        </>
      ) : (
        <h1>This watch has no windows yet</h1>
      )}
    </HostNames>
  );
}

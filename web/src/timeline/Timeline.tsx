import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ApiError } from "../api/client";
import { TimelineApi, type Tracks } from "../api/timeline";
import { Failure } from "../ui/Failure";
import { Problems } from "../ui/Problems";
import { AreaTotals } from "./AreaTotals";
import { areaOver } from "./area";
import { useCriticalPath } from "./criticalPath";
import { Details } from "./Details";
import { Help } from "./Help";
import { useKeys } from "./keys";
import { unfolding } from "./layout";
import { Strip } from "./Strip";
import { Toolbar } from "./Toolbar";
import { type Glance, type TrackActions, TrackArea } from "./TrackArea";
import { useArea } from "./useArea";
import { useCommands } from "./useCommands";
import { useNavigator } from "./useNavigator";
import { useRenewal } from "./useRenewal";
import { useRows } from "./useRows";
import { useSearch } from "./useSearch";
import { useSelected } from "./useSelected";
import { flipped } from "./view";

interface Props {
  session: string;
  tracks: Tracks;
  /** Fetches the tracks again, after which every other request is repeated. */
  reload(): void;
}

export function Timeline({ session, tracks, reload }: Props) {
  const api = useMemo(() => new TimelineApi({ session, version: tracks.version }), [tracks]);
  const navigator = useNavigator(session, tracks.duration_ns);
  const { view, range, update, select } = navigator;
  const rows = useRows(api, tracks.hosts, view);
  const search = useSearch(api, view.search);
  const selected = useSelected(api, rows, view.event);
  const { event, related } = selected;

  const [helpShown, setHelpShown] = useState(false);
  const glance = useRef<Glance>({ pointer: null, firstRow: null });
  const { hosts } = tracks;
  const showHelp = () => setHelpShown(true);
  const context = { api, hosts, navigator, selected, marked: search.marked, glance, showHelp };
  const { commands, matchNumber } = useCommands(context);
  useKeys(commands);

  // A search, a flow or a link may lead to an event that is folded out of sight.
  useLayoutEffect(() => {
    const [track] = selected.path.slice(-1);
    if (!event || !track || selected.pending || !rows.main.locate(event)?.hidden) return;
    const isDeep = event.lane >= (track.lanes?.count ?? 0);
    const nodes = [...selected.path, ...(isDeep ? track.children : [])];
    update({ toggled: unfolding(nodes, rows.folding) });
  }, [event]);

  const area = useArea(view.area, hosts, rows);
  const { marks } = view;
  const {
    stretches: path,
    error: pathError,
    pending: pathPending,
  } = useCriticalPath(api, view.path ? range : null);
  const overlays = useMemo(
    () => ({ event, related, area, marks, path }),
    [event, related, area, marks, path],
  );

  const [pictureError, setPictureError] = useState<ApiError | null>(null);
  const [totalsError, setTotalsError] = useState<ApiError | null>(null);
  // The panel tells of an event that a link names and the session lacks.
  const eventError = selected.error?.status === 404 ? null : selected.error;
  const failures: [what: string, error: ApiError | null][] = [
    ["Events could not be drawn.", pictureError],
    ["Derived rows could not be loaded.", rows.error],
    ["The search failed.", search.error],
    ["The event could not be looked up.", navigator.error ?? eventError],
    ["The event’s launches and source could not be loaded.", selected.relatedError],
    ["The totals could not be loaded.", totalsError],
    ["The critical path could not be drawn.", pathError],
  ];
  const errors = failures.map(([, each]) => each);
  const error = useRenewal(tracks, errors, reload);
  const [what = ""] = failures[errors.indexOf(error)] ?? [];

  const actions: TrackActions = {
    toggle: (key) => update(({ toggled }) => ({ toggled: flipped(toggled, key) })),
    pin: (key) => update(({ pins }) => ({ pins: flipped(pins, key) })),
    pick: (target) =>
      target ? commands.pick(target.row.spec, target.range, tracks.version) : select({}),
    selectArea: (during, blocks) =>
      select({ area: areaOver(during, blocks, hosts, view.filter.trim()) }),
    fail: setPictureError,
  };

  // The panel has tables, and need not be made again for each frame of a zoom.
  const latest = useRef(commands);
  latest.current = commands;
  const panel = useMemo(() => {
    const common = { navigator, commands: latest };
    // What a link names may be among the derived rows that are still missing.
    const incomplete = rows.pending || rows.error !== null;
    if (area)
      return area.tracks || !incomplete ? (
        <AreaTotals api={api} area={area} onFail={setTotalsError} {...common} />
      ) : null;
    if (!event && (!selected.error || eventError || incomplete)) return null;
    return <Details session={session} hosts={hosts} selected={selected} {...common} />;
  }, [
    api,
    area,
    event,
    related,
    selected.error,
    selected.relatedError,
    rows.pending,
    rows.error,
    view.table,
    view.tallPanel,
  ]);

  return (
    <main class="timeline">
      <Problems problems={[...tracks.problems, ...rows.problems]} />
      <Toolbar
        session={session}
        navigator={navigator}
        level={rows.folding.level}
        search={search}
        matchNumber={matchNumber}
        commands={commands}
      />
      <Strip tracks={tracks} matches={search.summary} navigator={navigator} />
      <Failure what={what} of={{ error, reload }} />
      <TrackArea
        api={api}
        rows={rows}
        view={view}
        range={range}
        search={search.marked}
        overlays={overlays}
        pending={
          rows.pending || search.pending || selected.pending || navigator.asking || pathPending
        }
        glance={glance}
        commands={commands}
        actions={actions}
      />
      {panel}
      {helpShown && <Help onClose={() => setHelpShown(false)} />}
    </main>
  );
}

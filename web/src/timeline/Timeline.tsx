import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ApiError } from "../api/client";
import { TimelineApi, type Tracks } from "../api/timeline";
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
import { useRows } from "./useRows";
import { useSearch } from "./useSearch";
import { useSelected } from "./useSelected";
import { flipped } from "./view";

interface Props {
  session: string;
  tracks: Tracks;
  params: URLSearchParams;
  /** Fetches the tracks again. */
  reload(): void;
}

export function Timeline({ session, tracks, params, reload }: Props) {
  const api = useMemo(() => new TimelineApi({ session, version: tracks.version }), [tracks]);
  const navigator = useNavigator(session, params, tracks.duration_ns);
  const { view, range, update, select } = navigator;
  const rows = useRows(api, tracks.hosts, view);
  const search = useSearch(api, view.search);
  const selected = useSelected(api, rows, view.event);
  const { event, related } = selected;

  const [helpShown, setHelpShown] = useState(false);
  const glance = useRef<Glance>({ pointer: null, firstRow: null });
  const { hosts } = tracks;
  const showHelp = () => setHelpShown(true);
  const context = { api, hosts, navigator, selected, glance, showHelp };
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
  } = useCriticalPath(session, tracks.version, view.path ? range : null);
  const overlays = useMemo(
    () => ({ event, related, area, marks, path }),
    [event, related, area, marks, path],
  );

  const [pictureError, setPictureError] = useState<ApiError | null>(null);
  const errors = [pictureError, rows.error, search.error, navigator.error, pathError];
  const outdated = [...errors, selected.error].some((error) => error?.outdated);
  const failure = errors.find((error) => error && !error.outdated && !error.unreachable);
  useEffect(() => {
    if (outdated) reload();
  }, [outdated, reload]);

  const actions: TrackActions = {
    toggle: (key) => update(({ toggled }) => ({ toggled: flipped(toggled, key) })),
    pin: (key) => update(({ pins }) => ({ pins: flipped(pins, key) })),
    pick(target) {
      if (!target) return select({});
      navigator.ask(
        (signal) => api.pick(target.row.spec, target.range, search.marked, signal),
        ({ event: found }) => select({ event: found && { key: found.key, at: found.at } }),
      );
    },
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
      return area.tracks || !incomplete ? <AreaTotals api={api} area={area} {...common} /> : null;
    if (!event && !selected.error) return null;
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
      {failure && (
        <p class="banner" role="alert">
          <strong>Events could not be loaded.</strong> {failure.message}{" "}
          <button type="button" onClick={reload}>
            Try again
          </button>
        </p>
      )}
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

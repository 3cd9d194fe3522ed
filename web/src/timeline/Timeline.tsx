import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { TimeRange, Tracks } from "../api/types";
import { useAddress } from "../app/history";
import { Problems } from "../ui/Problems";
import { Details } from "./Details";
import { Help } from "./Help";
import { type Commands, useKeys } from "./keys";
import { layOut } from "./layout";
import { buildOutline } from "./outline";
import { clamp, pan, zoom } from "./range";
import { Toolbar } from "./Toolbar";
import { TrackArea } from "./TrackArea";
import { type Place, useEvent } from "./useEvent";
import { parseView, timelineHref, type View } from "./view";

/** With more hosts than this, each starts as a single row. */
const MOST_UNFOLDED_HOSTS = 16;
/** Leaves some of its surroundings around an event that is zoomed to. */
const FOCUS_MARGIN = 1.25;

interface Props {
  session: string;
  tracks: Tracks;
  params: URLSearchParams;
  /** Fetches the tracks again. */
  reload(): void;
}

export function Timeline({ session, tracks, params, reload }: Props) {
  const [view, setView] = useState(() => parseView(params));
  const [helpShown, setHelpShown] = useState(false);
  const zoomAnchor = useRef(0.5);
  const update = (change: Partial<View>) => setView((old) => ({ ...old, ...change }));
  useAddress(timelineHref(session, view));

  const snapshot = useMemo(() => ({ session, version: tracks.version }), [session, tracks]);
  const outline = useMemo(() => buildOutline(tracks.hosts), [tracks]);
  const { host, toggled, selection } = view;
  const level = view.level ?? (tracks.hosts.length > MOST_UNFOLDED_HOSTS ? "hosts" : "threads");
  const blocks = useMemo(
    () => layOut(outline.hosts, { level, toggled, host }),
    [outline, level, toggled, host],
  );

  const duration = tracks.duration_ns;
  const range = useMemo(() => rangeOf(view.range, duration), [view.range, duration]);
  const navigate = (move: (range: TimeRange) => TimeRange) =>
    setView((old) => ({ ...old, range: clamp(move(rangeOf(old.range, duration)), duration) }));

  const selectedTrack = selection ? outline.trackIds.get(selection.trackKey) : undefined;
  const query =
    selection && selectedTrack !== undefined
      ? { lane: { track: selectedTrack, lane: selection.lane }, range: selection.range }
      : null;
  const { found, error } = useEvent(snapshot, query);
  useEffect(() => {
    if (error?.outdated) reload();
  }, [error, reload]);

  function select(picked: Place | null) {
    const trackKey = picked && outline.trackKeys.get(picked.lane.track);
    update({
      selection: trackKey ? { trackKey, lane: picked.lane.lane, range: picked.range } : null,
    });
  }

  function toggle(key: string) {
    const others = toggled.filter((other) => other !== key);
    update({ toggled: others.length < toggled.length ? others : [...toggled, key] });
  }

  const commands: Commands = {
    zoom: (factor) => navigate((old) => zoom(old, factor, zoomAnchor.current)),
    pan: (screens) => navigate((old) => pan(old, screens)),
    showAll: () => update({ range: null }),
    focusSelection: () => found && navigate(() => zoom(found.range, FOCUS_MARGIN, 0.5)),
    clearSelection: () => select(null),
    showHelp: () => setHelpShown(true),
  };
  useKeys(commands);

  return (
    <main class="timeline">
      <Problems problems={tracks.problems} />
      <Toolbar
        range={range}
        level={level}
        onLevel={(chosen) => update({ level: chosen, toggled: [] })}
        commands={commands}
      />
      <TrackArea
        snapshot={snapshot}
        blocks={blocks}
        range={range}
        host={host}
        selected={found}
        zoomAnchor={zoomAnchor}
        commands={commands}
        onSelect={select}
        onToggle={toggle}
        reload={reload}
      />
      {(found || error) && (
        <Details event={found?.event ?? null} error={error} commands={commands} />
      )}
      {helpShown && <Help onClose={() => setHelpShown(false)} />}
    </main>
  );
}

function rangeOf(chosen: TimeRange | null, durationNs: number): TimeRange {
  return clamp(chosen ?? { start: 0, end: durationNs }, durationNs);
}

// What the keys and the buttons do.

import { type MutableRef, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { decimal, type Host, type Match, type TimelineApi } from "../api/timeline";
import type { Commands } from "./keys";
import { formatRange } from "./link";
import { extentOf, pan, spanOf, zoom } from "./range";
import type { Glance } from "./TrackArea";
import type { Navigator, Repeat } from "./useNavigator";
import type { Selected } from "./useSelected";
import { flipped } from "./view";

/** Leaves some of its surroundings around what is zoomed to. */
const FOCUS_MARGIN = 1.25;

interface Options {
  api: TimelineApi;
  hosts: Host[];
  navigator: Navigator;
  selected: Selected;
  /** The search whose matches are drawn in front. */
  marked: string;
  glance: MutableRef<Glance>;
  showHelp(): void;
}

/** Also gives the number of the selected event among the matches, if a search led to it. */
export function useCommands({
  api,
  hosts,
  navigator,
  selected,
  marked,
  glance,
  showHelp,
}: Options) {
  const { view, range, update, move, select, goTo, ask } = navigator;
  const [last, setLast] = useState<(Match & { search: string; version: string }) | null>(null);
  const owed = useRef<Repeat | null>(null);
  const { key, at } = view.event ?? {};
  const { version } = api.snapshot;
  // A match's track id and number hold for one version of the files.
  const holds = last?.search === view.search && last.version === version;
  const match = holds && last.event?.key === key && last.event?.at === at ? last : null;
  const event = selected.pending ? null : selected.event;
  const extent = view.area?.range ?? (event && extentOf(event));

  function goToMatch(direction: "next" | "previous", hostName?: string | null) {
    const { search } = view;
    if (!search) return;
    const repeat: Repeat = (latest) => latest.goToMatch(direction, hostName);
    if (selected.pending && !match) {
      owed.current = repeat;
      return;
    }
    const index = hosts.findIndex(({ name }) => name === hostName);
    const host = index < 0 ? undefined : index;
    // A new search starts from the viewport, and so does one whose selection has been left behind.
    const inSight = event && extentOf(event).end >= range.start && event.start_ns <= range.end;
    const current = match?.event ?? (last && last.search !== search ? null : event);
    const origin =
      current && (inSight || selected.pending)
        ? { track: current.track, at: current.at }
        : { from: decimal(direction === "next" ? range.start - 0.001 : range.end), host };
    ask(
      (signal) => api.match({ search, direction, ...origin }, signal),
      (found) => {
        setLast({ ...found, search, version });
        update({ find: false });
        if (found.event) goTo(found.event);
      },
      repeat,
    );
  }

  // What failed is asked again of each new `api`. It waits for the selection, where it starts.
  useLayoutEffect(() => {
    const linked: Repeat = (latest) => latest.goToMatch("next", view.host);
    owed.current = navigator.takeFailed() ?? (view.find ? linked : owed.current);
  }, [api]);
  useEffect(() => {
    const repeat = owed.current;
    if (!repeat || selected.pending) return;
    owed.current = null;
    repeat(commands);
  }, [api, selected.pending]);

  function selectInFirstRow() {
    const row = glance.current.firstRow;
    if (!row) return;
    ask(
      (signal) => api.pick(row.spec, range, "", signal),
      (picked) => picked.event && goTo(picked.event),
      (latest) => latest.goToNeighbour("next"),
    );
  }

  const commands: Commands = {
    zoom(factor) {
      // Without a pointer, the selection is what one wants to keep in sight.
      const middle = extent && ((extent.start + extent.end) / 2 - range.start) / spanOf(range);
      const anchor = middle !== null && middle >= 0 && middle <= 1 ? middle : 0.5;
      move((old) => zoom(old, factor, glance.current.pointer ?? anchor));
    },
    pan: (screens) => move((old) => pan(old, screens)),
    showAll: () => update({ range: null }),
    focusSelection: () => extent && move(() => zoom(extent, FOCUS_MARGIN, 0.5)),
    clear: () => (view.event || view.area ? select({}) : update({ search: "", find: false })),
    goToNeighbour(which) {
      if (!view.event) return selectInFirstRow();
      const neighbour = event?.neighbours[which];
      if (neighbour) goTo(neighbour);
    },
    follow(direction) {
      if (!event) return;
      ask(
        async (signal) => selected.related ?? (await api.related(event.track, event.at, signal)),
        ({ [direction]: [first] }) => first && goTo(first, "jump"),
        (latest) => latest.follow(direction),
      );
    },
    mark() {
      const instant = range.start + spanOf(range) * (glance.current.pointer ?? 0.5);
      const mark = extent ?? { start: instant, end: instant };
      update(({ marks }) => ({ marks: flipped(marks, mark, formatRange) }));
    },
    clearMarks: () => update({ marks: [] }),
    pinSelection: () => key && update(({ pins }) => ({ pins: flipped(pins, key) })),
    goToMatch,
    pick(row, during, drawn) {
      if (drawn !== version) return;
      ask(
        (signal) => api.pick(row, during, marked, signal),
        ({ event: found }) => select({ event: found && { key: found.key, at: found.at } }),
        (latest) => latest.pick(row, during, drawn),
      );
    },
    focusBox(box) {
      const input = document.querySelector<HTMLInputElement>(`.timeline-${box} input`);
      input?.focus();
      input?.select();
    },
    resizePanel: () => update(({ tallPanel }) => ({ tallPanel: !tallPanel })),
    showHelp,
  };
  return { commands, matchNumber: match?.number ?? null };
}

// What the keys and the buttons do.

import { type MutableRef, useEffect, useState } from "preact/hooks";
import { decimal, type Host, type Match, type TimelineApi } from "../api/timeline";
import type { Commands } from "./keys";
import { formatRange } from "./link";
import { extentOf, pan, spanOf, zoom } from "./range";
import type { Glance } from "./TrackArea";
import type { Navigator } from "./useNavigator";
import type { Selected } from "./useSelected";
import { flipped } from "./view";

/** Leaves some of its surroundings around what is zoomed to. */
const FOCUS_MARGIN = 1.25;

interface Options {
  api: TimelineApi;
  hosts: Host[];
  navigator: Navigator;
  selected: Selected;
  glance: MutableRef<Glance>;
  showHelp(): void;
}

/** Also gives the number of the selected event among the matches, if a search led to it. */
export function useCommands({ api, hosts, navigator, selected, glance, showHelp }: Options) {
  const { view, range, update, move, select, goTo, ask } = navigator;
  const [last, setLast] = useState<(Match & { search: string }) | null>(null);
  const { key, at } = view.event ?? {};
  const match =
    last?.search === view.search && last.event?.key === key && last.event?.at === at ? last : null;
  const event = selected.pending ? null : selected.event;
  const extent = view.area?.range ?? (event && extentOf(event));

  function goToMatch(direction: "next" | "previous", host?: number) {
    const { search } = view;
    if (!search) return;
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
        setLast({ ...found, search });
        update({ find: false });
        if (found.event) goTo(found.event);
      },
    );
  }

  useEffect(() => {
    const host = hosts.findIndex(({ name }) => name === view.host);
    if (view.find) goToMatch("next", host < 0 ? undefined : host);
  }, [api]);

  function selectInFirstRow() {
    const row = glance.current.firstRow;
    if (!row) return;
    ask(
      (signal) => api.pick(row.spec, range, "", signal),
      (picked) => picked.event && goTo(picked.event),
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
      );
    },
    mark() {
      const instant = range.start + spanOf(range) * (glance.current.pointer ?? 0.5);
      const mark = extent ?? { start: instant, end: instant };
      update(({ marks }) => ({ marks: flipped(marks, mark, formatRange) }));
    },
    clearMarks: () => update({ marks: [] }),
    pinSelection: () => key && update(({ pins }) => ({ pins: flipped(pins, key) })),
    goToMatch: (direction) => goToMatch(direction),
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

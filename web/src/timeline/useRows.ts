// From a session's tracks and the view's choices to the rows on the page.

import { useLayoutEffect, useMemo } from "preact/hooks";
import type { ApiError } from "../api/client";
import type { Derived, Host, TimelineApi } from "../api/timeline";
import type { Problem } from "../api/types";
import { type Block, type Folding, layOut } from "./layout";
import { isKeyOf, type OutlineNode, pathTo } from "./nodes";
import { derivesUnasked, eventsOf, hostNode, moreKeyOf } from "./outline";
import { type Sheet, sheetOf } from "./screen";
import { useDerived } from "./useDerived";
import type { View } from "./view";

/** With more hosts than this, each starts as a single row. */
const MOST_UNFOLDED_HOSTS = 16;
/** Up to this size all derived rows are fetched at once, and beyond it those that are looked at. */
const SMALL_SESSION_EVENTS = 1_000_000;

export interface Rows {
  /** Those that pass the filter. */
  hosts: OutlineNode[];
  whole: OutlineNode[];
  folding: Folding;
  pinned: Sheet;
  main: Sheet;
  /** Of both sheets, from top to bottom. */
  blocks: Block[];
  /** Fetches the derived rows of the unfolded hosts among these. */
  seen(blocks: Block[]): void;
  pending: boolean;
  error: ApiError | null;
  problems: Problem[];
}

export function useRows(api: TimelineApi, hosts: Host[], view: View): Rows {
  const derived = useDerived(api);
  const { byHost } = derived;
  const whole = useWholeOutline(hosts, byHost);
  const words = view.filter.trim();
  const kept = (words && view.event?.key) || null;
  const shown = useMemo(
    () =>
      words
        ? hosts.flatMap((host, index) => hostNode(host, byHost.get(index), { words, kept }) ?? [])
        : whole,
    [whole, words, kept],
  );

  const level = view.level ?? (shown.length > MOST_UNFOLDED_HOSTS ? "hosts" : "threads");
  const { toggled, host, pins, event, area } = view;
  const folding = useMemo((): Folding => ({ level, toggled, host }), [level, toggled, host]);
  const main = useMemo(() => {
    const roots = shown.map((node): [OutlineNode, string] => [node, node.label]);
    return sheetOf(layOut(roots, folding));
  }, [shown, folding]);
  const pinned = useMemo(() => {
    const paths = pins.map((key) => pathTo(whole, key));
    const roots = paths.flatMap(([first, ...rest]): [OutlineNode, string][] =>
      first ? [[rest.at(-1) ?? first, first.label]] : [],
    );
    return sheetOf(layOut(roots, folding, true));
  }, [whole, pins, folding]);
  const blocks = useMemo(() => [...pinned.blocks, ...main.blocks], [pinned, main]);

  const requestWhere = (test: (host: Host) => boolean) =>
    derived.request(hosts.flatMap((each, index) => (test(each) ? index : [])));
  useLayoutEffect(() => {
    const small =
      hosts.length <= MOST_UNFOLDED_HOSTS &&
      hosts.reduce((sum, each) => sum + eventsOf(each), 0) <= SMALL_SESSION_EVENTS;
    const ends = area?.stretches.flatMap(({ from, to }) => [from, to]) ?? [];
    const named = [event?.key, ...ends, ...pins].filter(
      (key): key is string => key !== undefined && pathTo(whole, key).length === 0,
    );
    requestWhere(
      (each) =>
        small || toggled.includes(moreKeyOf(each)) || named.some((key) => isKeyOf(each.name, key)),
    );
  }, [api, toggled, pins, event?.key, area]);

  function seen(onScreen: Block[]) {
    const unfolded = onScreen.filter(({ depth }) => depth > 0).map((block) => block.host);
    const names = new Set(unfolded);
    if (names.size > 0) requestWhere((each) => names.has(each.name) && derivesUnasked(each));
  }

  const problems = useMemo(
    () =>
      [...byHost.values()].flatMap(({ host: index, problems }) =>
        problems.map(
          (message): Problem => ({ file: hosts[index]?.name ?? "", severity: "warning", message }),
        ),
      ),
    [byHost],
  );
  const { pending, error } = derived;
  return { hosts: shown, whole, folding, pinned, main, blocks, seen, pending, error, problems };
}

/** Builds a host's tree again only when its derived rows arrive. */
function useWholeOutline(hosts: Host[], byHost: Map<number, Derived>): OutlineNode[] {
  const built = useMemo(() => new Map<Host | Derived, OutlineNode>(), [hosts]);
  return useMemo(
    () =>
      hosts.map((host, index) => {
        const derived = byHost.get(index);
        const node = built.get(derived ?? host) ?? (hostNode(host, derived) as OutlineNode);
        built.set(derived ?? host, node);
        return node;
      }),
    [built, byHost],
  );
}

import type { TimeRange } from "../api/timeline";
import { sessionHref } from "../app/route";
import { parseTableState, type TableState, tableStateParams } from "../ui/table/state";
import { formatRange } from "./link";

/** How far the outline is unfolded before the user folds or unfolds any part of it. */
export const LEVELS = ["hosts", "threads", "lanes"] as const;
export type Level = (typeof LEVELS)[number];

/** An event by its host and track, and its start and duration. Ids would not last. */
export interface EventName {
  key: string;
  at: string;
}

/** The tracks from one key to another. */
export interface Stretch {
  from: string;
  to: string;
}

/** A range of time on some tracks. */
export interface Area {
  range: TimeRange;
  /** The filter under which it was dragged. Its stretches skip the tracks which that hid. */
  filter: string;
  stretches: Stretch[];
}

/** All of the timeline's state that a link carries. Null leaves the choice to the timeline. */
export interface View {
  range: TimeRange | null;
  /** Highlighted, and scrolled to at first. */
  host: string | null;
  level: Level | null;
  /** Keys of the outline's nodes that are folded or unfolded contrary to `level`. */
  toggled: string[];
  pins: string[];
  filter: string;
  search: string;
  /** The search's first match is yet to be selected. */
  find: boolean;
  /** At most one of these two is set. */
  event: EventName | null;
  area: Area | null;
  marks: TimeRange[];
  /** The critical path is drawn. */
  path: boolean;
  tallPanel: boolean;
  /** Of the table in the panel. */
  table: TableState;
}

const TABLE_PREFIX = "table-";

/** Ignores what it cannot read, so that a damaged link still opens the timeline. */
export function parseView(params: URLSearchParams): View {
  const [key, at] = [params.get("track"), params.get("at") ?? ""];
  const event = key !== null && /^-?\d+_\d+(\.\d+)?$/.test(at) ? { key, at } : null;
  return {
    range: parseRange(params.get("time")),
    host: params.get("host"),
    level: LEVELS.find((level) => level === params.get("rows")) ?? null,
    toggled: params.getAll("toggle"),
    pins: [...new Set(params.getAll("pin"))],
    filter: params.get("filter") ?? "",
    search: params.get("search") ?? "",
    find: params.has("find") && Boolean(params.get("search")),
    event,
    area: event ? null : parseArea(params),
    marks: params.getAll("mark").flatMap((text) => parseRange(text) ?? []),
    path: params.has("path"),
    tallPanel: params.get("panel") === "tall",
    table: parseTableState(params, TABLE_PREFIX),
  };
}

export function viewHref(session: string, view: View): string {
  const { range, event, area } = view;
  const params = [
    ["time", range && formatRange(range)],
    ["host", view.host],
    ["rows", view.level],
    ...view.toggled.map((key) => ["toggle", key]),
    ...view.pins.map((key) => ["pin", key]),
    ["filter", view.filter],
    ["search", view.search],
    ["find", view.find ? "1" : null],
    ["track", event?.key],
    ["at", event?.at],
    ...view.marks.map((mark) => ["mark", formatRange(mark)]),
    ["path", view.path ? "1" : null],
    ["panel", view.tallPanel ? "tall" : null],
    ...tableStateParams(view.table, TABLE_PREFIX),
  ];
  const given = params.filter((pair): pair is string[] => Boolean(pair[1]));
  return sessionHref("timeline", session, [...given, ...(area ? areaParams(area, view) : [])]);
}

function parseArea(params: URLSearchParams): Area | null {
  const range = parseRange(params.get("area"));
  const ends = params.getAll("to");
  const stretches = params.getAll("from").map((from, index) => ({ from, to: ends[index] ?? "" }));
  const filter = (params.get("area-filter") ?? params.get("filter") ?? "").trim();
  return range && ends.length === stretches.length ? { range, filter, stretches } : null;
}

function areaParams({ range, filter, stretches }: Area, view: View): string[][] {
  return [
    ["area", formatRange(range)],
    ...(filter === view.filter.trim() ? [] : [["area-filter", filter]]),
    ...stretches.flatMap((stretch) => Object.entries(stretch)),
  ];
}

/** Adds the item, or removes it if it is there. */
export function flipped<T>(items: T[], item: T, nameOf: (item: T) => unknown = (same) => same) {
  const others = items.filter((other) => nameOf(other) !== nameOf(item));
  return others.length < items.length ? others : [...items, item];
}

function parseRange(text: string | null): TimeRange | null {
  const [start = Number.NaN, end = Number.NaN] = text?.split("..").map(Number.parseFloat) ?? [];
  return Math.abs(start) + Math.abs(end) < 1e17 && start <= end ? { start, end } : null;
}

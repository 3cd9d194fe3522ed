// Each entry of the browser's history is a visit to a view. Coming back to one, by Back or by the
// view's tab in the header, finds it as it was left.
import { recall, remember } from "./memory";
import { parseRoute, placeOf, type Route } from "./route";
import {
  restoreScroll,
  type ScrollPositions,
  scrollPositions,
  startRecordingScroll,
} from "./scroll";

interface LastVisit {
  href: string;
  entry: string;
}

/** The `history.state` of the entry that is shown. */
let entry = "";
/** The entry that a reload, or a tab which was just clicked, leads back to. */
let resumed: string | null = null;

function lastVisitTo(href: string): LastVisit | null {
  return recall(`last ${placeOf(parseRoute(href))}`);
}

function leave(hash: string): void {
  remember(`last ${placeOf(parseRoute(hash))}`, { href: hash || "#/", entry } satisfies LastVisit);
  remember(`scroll ${entry}`, scrollPositions());
}

function takeNewEntry(): string {
  entry = Math.random().toString(36).slice(2);
  return entry;
}

function arrive(): void {
  const known = typeof history.state === "string" ? history.state : null;
  const earlier = known ?? resumed;
  resumed = null;
  if (known) entry = known;
  else history.replaceState(takeNewEntry(), "");
  restoreScroll(earlier ? recall<ScrollPositions>(`scroll ${earlier}`) : null);
}

/** Call it before the app is drawn. */
export function startVisits(): void {
  startRecordingScroll();
  addEventListener("pagehide", () => leave(location.hash));
  addEventListener("hashchange", ({ oldURL }) => {
    leave(new URL(oldURL).hash);
    arrive();
  });
  // A reload may lose the entry's state.
  const last = lastVisitTo(location.hash);
  if (last?.href === (location.hash || "#/")) resumed = last.entry;
  arrive();
}

/** The state for an entry that a view adds to the history while it stays on screen. */
export function branchVisit(): string {
  leave(location.hash);
  return takeNewEntry();
}

/** The attributes of a link to a view as it was last left, or else to `href`. */
export function resumingLink(href: string, current: Route) {
  const last = placeOf(parseRoute(href)) === placeOf(current) ? null : lastVisitTo(href);
  const onClick = ({ ctrlKey, metaKey, shiftKey }: MouseEvent) => {
    if (!ctrlKey && !metaKey && !shiftKey) resumed = last?.entry ?? null;
  };
  return { href: last?.href ?? href, onClick };
}

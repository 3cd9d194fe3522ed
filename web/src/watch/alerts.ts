// What became of each alert, and where it leads.
import type { Finding } from "../api/types";
import type { Recovery, WatchWindow } from "../api/watch";
import { sessionHref } from "../app/route";
import { compareHref } from "../compare/links";

export interface Alert {
  window: WatchWindow;
  finding: Finding;
  /** Null if it is no longer open, but no recovery is recorded. */
  end: Recovery | "open" | null;
}

/** Newest first. */
export function alertsOf(windows: WatchWindow[]): Alert[] {
  const alerts: Alert[] = [];
  let open: Alert[] = [];
  for (const window of windows) {
    for (const recovery of window.recovered) {
      const ended = alerts.findLast(
        (each) => each.window.window === recovery.window && each.finding.kind === recovery.kind,
      );
      if (ended) ended.end = recovery;
    }
    if (window.alert) {
      const alert = { window, finding: window.alert, end: null };
      alerts.push(alert);
      open.push(alert);
    }
    open = open.filter(({ end, finding }) => !end && window.open.includes(finding.kind));
  }
  for (const alert of open) alert.end = "open";
  return alerts.reverse();
}

export interface Lead {
  title: string;
  href: string;
}

/** The views of a window's session. A click on the window opens the first. */
export function leadsOf({ alert, session, baseline }: WatchWindow): Lead[] {
  if (session === null) return [];
  const overview = { title: "Overview", href: sessionHref("overview", session) };
  if (baseline === null || baseline === session) return [overview];
  const compare = { title: "Compare", href: compareHref(baseline, session) };
  // A hang's session often has no steps to compare.
  return alert?.kind === "hang" ? [overview, compare] : [compare, overview];
}

export function openWindow(window: WatchWindow): void {
  const [lead] = leadsOf(window);
  if (lead) location.hash = lead.href;
}

/** Why an alert cannot be compared with the baseline, if it cannot. */
export function lackOf({ session, baseline }: WatchWindow): string | null {
  if (session === null) return "Its session was not kept, or has been deleted.";
  return baseline === null ? "Its baseline was not kept, or has been deleted." : null;
}

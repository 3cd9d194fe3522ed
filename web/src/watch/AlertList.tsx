import {
  formatDateTime,
  formatMs,
  formatSeconds,
  formatShare,
  keepUnitsWithNumbers,
} from "../ui/format";
import { useShortHost } from "../ui/HostNames";
import { useShortList } from "../ui/useShortList";
import { type Alert, lackOf, leadsOf, openWindow } from "./alerts";
import { kindName } from "./wording";

/** `open` has the kinds that are open now, whose alerts may be older than the range. */
export function AlertList({ alerts, open }: { alerts: Alert[]; open: string[] }) {
  const { shown, toggle } = useShortList(alerts, 50, "alert");
  const older = open.filter(
    (kind) => !alerts.some(({ end, finding }) => end === "open" && finding.kind === kind),
  );
  return (
    <section aria-label="Alerts">
      <header class="section-head">
        <h2>Alerts</h2>
        <span class="muted note">
          {alerts.length > 0 ? "Newest first." : "None began in this range."}
          {older.length > 0 && ` Still open from before it: ${older.map(kindName).join(", ")}.`}
        </span>
      </header>
      {alerts.length > 0 && (
        <table class="watch-alerts" aria-label="Alerts">
          <thead>
            <tr>
              <th>Began</th>
              <th>Kind</th>
              <th>Host</th>
              <th>Cause</th>
              <th class="number">Cost</th>
              <th>What happened</th>
              <th>Lasted</th>
              <th>Session</th>
            </tr>
          </thead>
          <tbody>
            {shown.map((alert) => (
              <AlertRow key={alert.window.unix_ms} alert={alert} />
            ))}
          </tbody>
        </table>
      )}
      {toggle}
    </section>
  );
}

function AlertRow({ alert: { window, finding, end } }: { alert: Alert }) {
  const { kind, host, cause, cost_ms, share, text } = finding;
  const shortHost = useShortHost();
  const date = new Date(window.unix_ms);
  const leads = leadsOf(window);
  const lack = lackOf(window);
  const onClick = ({ target }: MouseEvent) => {
    // A link goes its own way, and a drag that selects text ends in a click too.
    if (!(target as Element).closest("a") && !getSelection()?.toString()) openWindow(window);
  };
  return (
    <tr class={leads.length > 0 ? "leading" : undefined} onClick={onClick}>
      <td>
        <time dateTime={date.toISOString()}>{formatDateTime(date)}</time>
      </td>
      <th scope="row">
        <span class="alert-name clipped">{kindName(kind)}</span>
      </th>
      <td>
        {host !== null && (
          <span class="alert-name clipped" title={host}>
            {shortHost(host)}
          </span>
        )}
      </td>
      <td>
        {cause !== null && (
          <code class="alert-name clipped" title={cause}>
            {cause}
          </code>
        )}
      </td>
      <td class="number">
        {cost_ms !== null && formatMs(cost_ms)}
        {share !== null && <span class="muted"> {formatShare(share)}</span>}
      </td>
      <td class="stretch note">{keepUnitsWithNumbers(text)}</td>
      <td class="alert-end">
        <End end={end} />
      </td>
      <td class="alert-leads">
        {leads.map(({ title, href }) => (
          <a key={title} href={href}>
            {title}
          </a>
        ))}
        {lack && <p class="muted note">{lack}</p>}
      </td>
    </tr>
  );
}

function End({ end }: Pick<Alert, "end">) {
  if (end === "open") return <span class="tag">open</span>;
  if (end) {
    return (
      <span class="lasted" title={end.text}>
        {formatSeconds(end.lasted_ms / 1000)}
      </span>
    );
  }
  return (
    <span class="missing" title="It is no longer open, but no recovery is recorded">
      over
    </span>
  );
}

import type { WatchWindow } from "../api/watch";
import { segmentsOf } from "../overview/segments";
import { countOf, formatDateTime, formatMs, keepUnitsWithNumbers } from "../ui/format";
import { Swatch } from "../ui/Swatch";
import { lackOf, leadsOf } from "./alerts";
import { againstUsual, alertName, missingHosts, stateName } from "./wording";

const MOST_MISSING = 3;

export function WindowDetails({ window }: { window: WatchWindow }) {
  const { unix_ms, state, step_ms, steps, breakdown, alert, recovered, session, note } = window;
  const parts = step_ms !== null && breakdown?.per === "step" ? segmentsOf(breakdown) : [];
  const [lead] = leadsOf(window);
  return (
    <>
      <p class="muted">
        {formatDateTime(new Date(unix_ms))} · {stateName(state)}
      </p>
      <p>
        <strong>{step_ms === null ? "No step was measured" : formatMs(step_ms)}</strong>,{" "}
        {againstUsual(window)}
      </p>
      <dl class="pairs">
        {/* From the top down, as in the bar. */}
        {parts.reverse().map(({ category, ms }) => (
          <div key={category}>
            <dt>
              <Swatch category={category} />
            </dt>
            <dd>{formatMs(ms)}</dd>
          </div>
        ))}
      </dl>
      <p class="muted">
        {countOf(steps, "step")} on {countOf(window.hosts, "host")}
        {window.missing_count > 0 && `; missing: ${missingHosts(window, MOST_MISSING)}`}
      </p>
      {alert && (
        <p>
          <span class="tag">Alert: {alertName(alert)}.</span> {keepUnitsWithNumbers(alert.text)}
        </p>
      )}
      {recovered.map(({ text }, index) => (
        <p key={index}>{keepUnitsWithNumbers(text)}</p>
      ))}
      {note && <p>{note}</p>}
      <p class="muted">
        {alert ? lackOf(window) : lead && session === window.baseline && "It is a baseline."}
        {lead && ` A click or Enter opens ${lead.title}.`}
      </p>
    </>
  );
}

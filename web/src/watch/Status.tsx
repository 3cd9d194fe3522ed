import type { ComponentChildren } from "preact";
import type { WatchWindow } from "../api/watch";
import { Figure } from "../overview/Figure";
import {
  formatAge,
  formatCount,
  formatDateTime,
  formatSeconds,
  keepUnitsWithNumbers,
} from "../ui/format";
import { Notes } from "../ui/Notes";
import type { Alert } from "./alerts";
import { isOverdue } from "./schedule";
import { againstUsual, alertName, formatCost, kindName, missingHosts, stateName } from "./wording";

const MOST_MISSING = 8;

interface Props {
  newest: WatchWindow;
  alerts: Alert[];
  /** False while the history cannot be fetched, when its age says nothing about the watcher. */
  isCurrent: boolean;
}

export function Status({ newest, alerts, isCurrent }: Props) {
  const { state, unix_ms, next_in_ms, hosts, missing_count, open, cost, note } = newest;
  const now = Date.now();
  const hasStopped = isCurrent && isOverdue(newest, now);
  const notes = [
    hasStopped &&
      `The next window was due ${next_in_ms < 1000 ? "right" : formatSeconds(next_in_ms / 1000)} ` +
        "after the newest. What follows is how the job was then.",
    missing_count > 0 && `Missing: ${missingHosts(newest, MOST_MISSING)}.`,
    note,
  ].filter((text) => typeof text === "string");
  const openNames = [...new Set(open)].flatMap((kind) => {
    const known = alerts.filter(({ end, finding }) => end === "open" && finding.kind === kind);
    return known.length > 0 ? known.map(({ finding }) => alertName(finding)) : kindName(kind);
  });
  return (
    <section class="watch-status" aria-label="Status">
      <h1 data-state={hasStopped ? "stopped" : state}>
        {hasStopped ? "The watcher has probably stopped" : stateName(state)}
      </h1>
      <p class="muted">
        Newest window {formatAge(now - unix_ms)}, at {formatDateTime(new Date(unix_ms))}
        {hasStopped && ` · ${stateName(state)}`}
      </p>
      <Notes notes={notes} />
      <dl class="figures card">
        <Fact name="Step time" remark={keepUnitsWithNumbers(againstUsual(newest))}>
          <Figure value={newest.step_ms} names={[]} />
        </Fact>
        <Fact name="Open alerts" remark={openNames.join(", ")}>
          {openNames.length > 0 ? <span class="slower">{openNames.length}</span> : "None"}
        </Fact>
        <Fact
          name="Hosts"
          remark={missing_count > 0 ? `${formatCount(missing_count)} missing` : ""}
        >
          {formatCount(hosts)}
          {missing_count > 0 && ` of ${formatCount(hosts + missing_count)}`}
        </Fact>
        <Fact
          name="Cost of watching"
          remark={
            cost === null
              ? ""
              : `of the job's time, ${newest.cost_is_measured ? "measured" : "estimated"}`
          }
        >
          <Figure value={cost} names={[]} format={formatCost} />
        </Fact>
      </dl>
    </section>
  );
}

function Fact(props: { name: string; remark: string; children: ComponentChildren }) {
  return (
    <div>
      <dt>{props.name}</dt>
      <dd>
        {props.children} <small>{props.remark}</small>
      </dd>
    </div>
  );
}

import type { Bar } from "../api/overview";
import { getStepReport } from "../api/replay";
import { useResource } from "../api/useResource";
import { tableHref } from "../tables/link";
import { timelineLink } from "../timeline/link";
import { Failure } from "../ui/Failure";
import { keepUnitsWithNumbers } from "../ui/format";
import { rangeOf } from "./links";

interface Props {
  session: string;
  revision: string;
  bar: Bar;
  onClose(): void;
}

/** One step against a typical one. */
export function StepExplanation({ session, revision, bar, onClose }: Props) {
  const steps = String(bar.step);
  const resource = useResource((signal) => getStepReport(session, steps, signal), revision);
  const { data, error } = resource;
  // The first of a slow step's causes is in its headline.
  const [first, ...others] = data?.findings.filter(({ fix }) => fix.length === 0) ?? [];
  return (
    <aside class="step-explanation" aria-label={`Step ${steps}`}>
      <div role="status">
        <Failure what="This step could not be replayed." of={resource} />
        {data && <p>{keepUnitsWithNumbers(data.finding)}</p>}
        {!data && !error && <p class="muted">Replaying…</p>}
        {others.map(({ text }) => (
          <p key={text}>{keepUnitsWithNumbers(text)}</p>
        ))}
      </div>
      <a
        href={timelineLink(session, {
          range: rangeOf(first?.example ?? bar),
          host: first?.host,
          path: true,
        })}
      >
        Open it on the timeline
      </a>
      <a href={tableHref(session, "critical_path", { steps })}>Its critical path</a>
      <button type="button" onClick={onClose}>
        Close
      </button>
    </aside>
  );
}

import { useEffect, useRef, useState } from "preact/hooks";
import { getPrediction, type Prediction } from "../api/replay";
import { useResource } from "../api/useResource";
import { Failure } from "../ui/Failure";
import { formatMs, formatShare } from "../ui/format";
import { Notes } from "../ui/Notes";

const FORMS =
  "host=NAME, op=GLOB:FACTOR, span=GLOB:FACTOR, time=KIND:FACTOR, collectives:FACTOR, waste=KIND, " +
  "balance, even or no-sync; one on each line";
const MOST_LINES = 6;

interface Props {
  session: string;
  revision: string;
  /** Those to replay, one on each line. */
  fixes: string;
  onChange(fixes: string): void;
}

export function WhatIf({ session, revision, fixes, onChange }: Props) {
  const [typed, setTyped] = useState(fixes);
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    setTyped(fixes);
    if (fixes) form.current?.scrollIntoView({ block: "nearest" });
  }, [fixes]);

  function submit(event: Event) {
    event.preventDefault();
    onChange(typed.trim());
  }

  return (
    <section aria-label="What if">
      <header class="section-head">
        <h2>What if</h2>
        <span class="muted clipped">{FORMS}</span>
      </header>
      <form ref={form} class="what-if" onSubmit={submit}>
        <textarea
          aria-label="Fixes"
          placeholder="collectives:0.5"
          spellcheck={false}
          rows={Math.min(typed.split("\n").length, MOST_LINES)}
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && submit(event)}
        />
        <button type="submit">Replay</button>
        {/* The key drops the last answer, which is not that of the new fixes. */}
        {fixes && <Outcome key={fixes} session={session} revision={revision} fixes={fixes} />}
      </form>
    </section>
  );
}

function Outcome({ session, revision, fixes }: Omit<Props, "onChange">) {
  const resource = useResource((signal) => getPrediction(session, fixes, signal), revision);
  const { data, error } = resource;
  if (error) return <Failure what="This could not be replayed." of={resource} />;
  return (
    <div role="status">
      {data ? sentenceOf(data) : <span class="muted">Replaying…</span>}
      <Notes notes={data?.notes ?? []} />
    </div>
  );
}

function sentenceOf({ per, step_ms, predicted_ms, gain_ms }: Prediction) {
  const whole = per === "step" ? "A step" : "The capture";
  const change = Math.abs(gain_ms);
  if (change < step_ms / 2000) {
    return `${whole} would still take ${formatMs(step_ms)}: that is not what the job waits for.`;
  }
  return (
    <>
      {whole} would take <strong>{formatMs(predicted_ms)}</strong> instead of {formatMs(step_ms)}: a{" "}
      {gain_ms > 0 ? "gain" : "loss"} of {formatMs(change)} ({formatShare(change / step_ms)}).
    </>
  );
}

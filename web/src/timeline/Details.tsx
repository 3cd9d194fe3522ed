import type { ApiError } from "../api/client";
import type { TraceEvent } from "../api/types";
import { formatExactNs } from "../ui/format";
import { Swatch } from "../ui/Swatch";
import type { Commands } from "./keys";

/** The heading may cut a name of more characters than this. */
const LONG_NAME = 60;

interface Props {
  event: TraceEvent | null;
  error: ApiError | null;
  commands: Commands;
}

export function Details({ event, error, commands }: Props) {
  return (
    <section class="details" aria-label="Event details">
      <header>
        <h2 class="clipped" title={event?.name}>
          {event?.name ?? "The event could not be loaded"}
        </h2>
        {event && <Swatch category={event.kind} />}
        <span class="joined">
          {event && (
            <button type="button" title="Zoom to the event (F)" onClick={commands.focusSelection}>
              Zoom to it
            </button>
          )}
          <button type="button" title="Clear the selection (Esc)" onClick={commands.clearSelection}>
            Close
          </button>
        </span>
      </header>
      <div class="details-body">{event ? <EventFacts event={event} /> : error?.message}</div>
    </section>
  );
}

function EventFacts({ event }: { event: TraceEvent }) {
  const facts = [
    { name: "Duration", value: formatExactNs(event.duration_ns) },
    { name: "Self time", value: formatExactNs(event.self_ns) },
    { name: "Start", value: formatExactNs(event.start_ns) },
    { name: "Host", value: event.host },
    { name: "Plane", value: event.plane },
    { name: "Track", value: event.track },
  ];
  const fullName = event.long_name ?? (event.name.length > LONG_NAME ? event.name : null);
  const named = fullName === null ? [] : [{ name: "Full name", value: fullName }];
  return (
    <>
      <Pairs pairs={facts} />
      <Pairs pairs={[...event.arguments, ...named]} literal />
    </>
  );
}

function Pairs({ pairs, literal = false }: { pairs: TraceEvent["arguments"]; literal?: boolean }) {
  return (
    <dl class={literal ? "pairs literal" : "pairs"}>
      {pairs.map(({ name, value }, index) => (
        <div key={index}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

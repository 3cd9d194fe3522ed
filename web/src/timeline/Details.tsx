import type { ComponentChildren } from "preact";
import type { Host, Place, Related, TraceEvent } from "../api/timeline";
import { tableHref } from "../tables/link";
import { formatExactNs, formatNs } from "../ui/format";
import { Swatch } from "../ui/Swatch";
import { conditionsOf, equalsFilter } from "../ui/table/terms";
import { useShortList } from "../ui/useShortList";
import { Arrivals } from "./Arrivals";
import { Panel, type PanelProps } from "./Panel";
import type { Navigator } from "./useNavigator";
import type { Selected } from "./useSelected";

/** The heading may cut a name of more characters than this. */
const LONG_NAME = 60;

type Pair = [name: string, value: ComponentChildren];

interface Props extends PanelProps {
  session: string;
  hosts: Host[];
  selected: Selected;
}

export function Details({ session, hosts, selected, ...panel }: Props) {
  const { event, related, error } = selected;
  const { navigator } = panel;
  if (!event) {
    return (
      <Panel
        label="Event details"
        title="The event could not be loaded"
        hasExtent={false}
        {...panel}
      >
        <p class="details-body whole">{error?.message}</p>
      </Panel>
    );
  }
  const fullName = event.long_name ?? (event.name.length > LONG_NAME ? event.name : null);
  const aside = (
    <>
      <Swatch category={event.kind} />
      {related && <TableLinks session={session} event={event} related={related} />}
    </>
  );
  return (
    <Panel label="Event details" title={event.name} aside={aside} hasExtent {...panel}>
      <div class="details-body">
        <Pairs pairs={factsOf(event, hosts, selected, navigator)} />
        <div class="details-rest">
          {related && related.collective.length > 0 && (
            <Arrivals
              calls={related.collective}
              event={event}
              hosts={hosts}
              navigator={navigator}
            />
          )}
          <Pairs
            literal
            pairs={[
              ...(related ? relationsOf(event, related, navigator) : []),
              ...event.arguments.map(({ name, value }): Pair => [name, value]),
              ["Full name", fullName],
            ]}
          />
        </div>
      </div>
    </Panel>
  );
}

function factsOf(
  event: TraceEvent,
  hosts: Host[],
  { path }: Selected,
  { move }: Navigator,
): Pair[] {
  const { step } = event;
  const track = path.at(-1)?.track;
  const showStep = () => step && move(() => ({ start: step.start_ns, end: step.end_ns }));
  return [
    ["Duration", formatExactNs(event.duration_ns)],
    ["Self time", formatExactNs(event.self_ns)],
    ["Start", formatExactNs(event.start_ns)],
    [
      "Step",
      step && (
        <button type="button" class="as-link" title="Zoom to the step" onClick={showStep}>
          {step.number}
        </button>
      ),
    ],
    ["Host", hosts[event.host]?.name],
    ["Plane", track?.plane],
    ["Track", track && (track.derived ? `${track.name}, derived` : track.name)],
  ];
}

function relationsOf(event: TraceEvent, related: Related, navigator: Navigator): Pair[] {
  const list = (places: Place[]) =>
    places.length > 0 ? <Flows places={places} from={event} navigator={navigator} /> : null;
  return [
    ["Launched by", list(related.causes)],
    ["Launched", list(related.effects)],
    ["Source", related.source],
    ["Framework op", related.framework_op],
    ["HLO op", related.op],
    ["Program", related.program],
  ];
}

function Flows(props: { places: Place[]; from: Place; navigator: Navigator }) {
  const { shown, toggle } = useShortList(props.places, 3, "event");
  return (
    <ul class="flows">
      {shown.map((place) => {
        const delay = place.start_ns - props.from.start_ns;
        return (
          <li key={place.key + place.at}>
            <button
              type="button"
              class="as-link clipped"
              title={place.key}
              onClick={() => props.navigator.goTo(place, "jump")}
            >
              {place.name}
            </button>
            <span class="muted">
              {formatNs(Math.abs(delay))} {delay < 0 ? "earlier" : "later"}
            </span>
          </li>
        );
      })}
      {toggle && <li>{toggle}</li>}
    </ul>
  );
}

function TableLinks(props: { session: string; event: TraceEvent; related: Related }) {
  const { session, event, related } = props;
  const { op, framework_op, source } = related;
  const program = related.program_id ?? related.program ?? undefined;
  const where = (table: string, column: string, value: string | null) =>
    value && tableHref(session, table, { filter: equalsFilter(column, value) });
  const isKernel = event.arguments.some(({ name }) => name === "kernel_details");
  const links = {
    Op:
      op &&
      tableHref(session, "hlo_ops", {
        filter: conditionsOf({ op, program: related.program, program_id: related.program_id }),
      }),
    Graph: op && tableHref(session, "neighbours", { program, op }),
    HLO: program && tableHref(session, "hlo", { program, op: op ?? undefined }),
    Kernel: isKernel && where("kernels", "name", event.long_name ?? event.name),
    "Framework op": where("framework_ops", "name", framework_op),
    "Source line": where("source_lines", "source", source),
    Collectives: related.collective.length > 0 && tableHref(session, "collectives"),
  };
  const given = Object.entries(links).filter((link): link is [string, string] => Boolean(link[1]));
  if (given.length === 0) return null;
  return (
    <nav class="table-links" aria-label="Its tables">
      {given.map(([name, href]) => (
        <a key={name} href={href}>
          {name}
        </a>
      ))}
    </nav>
  );
}

/** Leaves out the pairs that have no value. */
function Pairs({ pairs, literal = false }: { pairs: Pair[]; literal?: boolean }) {
  return (
    <dl class={literal ? "pairs literal" : "pairs"}>
      {pairs
        .filter(([, value]) => value !== null && value !== undefined)
        .map(([name, value], index) => (
          <div key={index}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

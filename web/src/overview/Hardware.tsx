import type { ComponentChildren } from "preact";
import { getReport, type ModelWork } from "../api/client";
import type { Hardware as Facts, Report } from "../api/types";
import { useResource } from "../api/useResource";
import type { UpdateParams } from "../app/history";
import { tableHref } from "../tables/link";
import { Failure } from "../ui/Failure";
import { countOf, formatBytes, formatShare } from "../ui/format";
import { useShortHost } from "../ui/HostNames";
import { IfServed } from "../ui/Link";
import { formatCell } from "../ui/table/cells";
import { Figure, Reasons } from "./Figure";
import { fleetOf } from "./fleet";
import { ModelWorkForm } from "./ModelWorkForm";

const amount = (value: number) => formatCell(value, "large_count");
const flopRate = (value: number) => `${amount(value).replace(/\d$/, "$& ")}FLOP/s`;
const percent = (share: number) =>
  share > 0 && share < 0.0005 ? "<0.1%" : formatCell(share, "share");

interface Props {
  report: Report;
  revision: string;
  params: URLSearchParams;
  update: UpdateParams;
}

export function modelWorkIn(params: URLSearchParams): ModelWork {
  return { model_flops: params.get("model_flops") || null, tokens: params.get("tokens") || null };
}

/** The card, with a form for what the model does in a step. */
export function Hardware({ report, revision, params, update }: Props) {
  const { session } = report;
  const work = modelWorkIn(params);
  // Asked for apart from the page's report, so that a refused amount leaves the page as it is.
  const resource = useResource(
    async (signal) => (work.model_flops || work.tokens ? getReport(session, signal, work) : null),
    JSON.stringify([revision, work]),
  );
  const answer = resource.current;
  return (
    <HardwareCard
      report={answer ?? report}
      given={{
        model_flops: Boolean(answer && work.model_flops),
        tokens: Boolean(answer && work.tokens),
      }}
      form={
        report.steps.count > 0 && (
          <ModelWorkForm work={work} onChange={(next) => update(next, "push")} />
        )
      }
    >
      <Failure what="The model’s throughput could not be worked out." of={resource} />
    </HardwareCard>
  );
}

/** Which amounts of the model's work a report was made with. */
export type GivenWork = Record<keyof ModelWork, boolean>;

interface CardProps {
  report: Report;
  given: GivenWork;
  form?: ComponentChildren;
  children?: ComponentChildren;
}

export function HardwareCard({ report, given, form, children }: CardProps) {
  const { hardware } = report;
  const isKnown = hardware.chip !== null || hardware.peak_memory_bytes !== null;
  if (!isKnown && !given.model_flops && !given.tokens) return null;
  return (
    <section class="card hardware" aria-label="Hardware">
      <header class="section-head">
        <h2>Hardware</h2>
        {form}
      </header>
      <Reasons.Provider value={report.not_measured}>
        <dl class="figures">
          {hardware.chip !== null && (
            <Item name="Chip" value={hardware.chip}>
              {countOf(hardware.devices_used, "device")} in use
            </Item>
          )}
          <Compute hardware={hardware} />
          <Memory report={report} />
          {given.model_flops && (
            <Item
              name="MFU"
              value={<Figure value={hardware.mfu} names={["mfu"]} format={percent} />}
            >
              {(hardware.mfu ?? 0) > 1 && "over the 16-bit peak: are the FLOPs one step’s?"}
            </Item>
          )}
          {given.tokens && (
            <Item
              name="Tokens a second"
              value={
                <Figure
                  value={hardware.tokens_per_second}
                  names={["tokens_per_second"]}
                  format={amount}
                />
              }
            />
          )}
        </dl>
      </Reasons.Provider>
      {children}
    </section>
  );
}

interface ItemProps {
  name: string;
  value: ComponentChildren;
  /** Of what the device has. */
  share?: number | null;
  children?: ComponentChildren;
}

function Item({ name, value, share = null, children }: ItemProps) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        {value}
        {share !== null && (
          <div class="bar gauge">
            <i class="fill-compute" style={{ width: `${100 * Math.min(share, 1)}%` }} />
          </div>
        )}
        <small>{children}</small>
      </dd>
    </div>
  );
}

function Compute({ hardware }: { hardware: Facts }) {
  const { flops_per_second: whole, flops_utilization: share, peak_flops_per_second } = hardware;
  const least = whole === null ? hardware.least_flops_per_second : null;
  const peak = peak_flops_per_second && `16-bit peak of ${flopRate(peak_flops_per_second)}`;
  const remarks = [
    least !== null &&
      `not counted in ${formatShare(hardware.unknown_flops_share ?? 1)} of the ops’ time`,
    peak && (share === null ? peak : `${percent(share)} of the ${peak}`),
  ];
  const value =
    least === null ? (
      <Figure value={whole} names={["flops_utilization"]} format={flopRate} />
    ) : (
      `at least ${flopRate(least)}`
    );
  return (
    <Item name="Compute, on a device" value={value} share={share}>
      {remarks.filter(Boolean).join("; ")}
    </Item>
  );
}

function Memory({ report }: { report: Report }) {
  const { session, hardware } = report;
  const { peak_memory_bytes: peak, memory_capacity_bytes: capacity } = hardware;
  const { peak_memory_host: host, peak_memory_allocator: allocator } = hardware;
  const short = useShortHost();
  const share = peak !== null && capacity ? peak / capacity : null;
  const remarks = [
    capacity && `${share === null ? "" : `${percent(share)} `}of ${formatBytes(capacity)}`,
    allocator && `in ${allocator}${host && fleetOf(report).hosts > 1 ? ` of ${short(host)}` : ""}`,
    peak !== null && hardware.chip === "CPU" && "only what was allocated while profiling",
  ];
  return (
    <Item
      name="Peak memory"
      value={<Figure value={peak} names={["peak_memory_bytes"]} format={formatBytes} />}
      share={share}
    >
      <span title={host ?? undefined}>{remarks.filter(Boolean).join(", ")}</span>{" "}
      <IfServed>
        <a href={tableHref(session, "memory_use")}>What fills it</a>
      </IfServed>
    </Item>
  );
}

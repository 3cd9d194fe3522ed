// The replies that docs/http-api.md, docs/sessions.md and docs/report.md describe.

export type Kind =
  "step" | "compute" | "collective" | "input" | "copy" | "transfer" | "compile" | "other";

export interface Problem {
  file: string;
  severity: "error" | "warning";
  message: string;
}

export interface MergedFolder {
  name: string;
  location: string;
}

export interface Session {
  name: string;
  location: string;
  hosts: string[];
  bytes: number;
  /** Null if neither its files nor its name tell. */
  captured: string | null;
  modified: string;
  version: string;
  /** Those that show without reading a file. */
  problems: Problem[];
  /** Empty for a session of one folder. */
  merged_from: MergedFolder[];
}

export interface CaptureReach {
  allowed: string[];
  /** That of the viewer's pod. Null outside Kubernetes, where it takes no selector. */
  namespace: string | null;
}

export interface About {
  root: string;
  /** Null if this viewer does not capture. */
  capture: CaptureReach | null;
}

export interface Status {
  root: string;
  exists: boolean;
  problems: Problem[];
  age_seconds: number | null;
  searching: boolean;
  slow: boolean;
  error: string | null;
}

export interface Breakdown {
  per: "step" | "capture";
  compute_ms: number | null;
  collectives_ms: number | null;
  input_ms: number | null;
  device_to_device_ms: number | null;
  copies_ms: number | null;
  compile_ms: number | null;
  idle_ms: number | null;
}

export interface HostReport {
  name: string;
  rank: number | null;
  events: number;
  devices: number;
  unused_devices: string[];
  clock_offset_ms: number | null;
  clock_uncertainty_ms: number | null;
  steps: number;
  step_ms: number | null;
  collective_ms: number | null;
  collective_wait_ms: number | null;
  breakdown: Breakdown | null;
}

export interface Moment {
  start_ns: number;
  end_ns: number;
}

export interface Finding {
  kind: string;
  text: string;
  /** Null where no gain can be told, as for a failed allocation. */
  cost_ms: number | null;
  share: number | null;
  table: string;
  host: string | null;
  hosts: string[];
  cause: string | null;
  /** As `whatif` takes them. */
  fix: string[];
  example: Moment | null;
}

export interface Latency {
  count: number;
  per_second: number;
  mean_ms: number;
  p50_ms: number;
  p90_ms: number;
  p99_ms: number;
}

export interface Straggler {
  host: string;
  lost_ms: number;
  late_share: number;
  cause: string | null;
  cause_excess_ms: number | null;
  example: Moment | null;
}

/** Like ops of all the repeats of a layer. */
export interface OpGroup {
  name: string;
  source: string | null;
  program: string | null;
  /** The own name of the longest of them. */
  op: string;
  ops: number;
  kind: Kind;
  count: number;
  total_self_ms: number;
  share: number;
}

/** Rates of FLOPs and sizes are those of one device. */
export interface Hardware {
  chip: string | null;
  devices_used: number;
  flops_per_second: number | null;
  least_flops_per_second: number | null;
  unknown_flops_share: number | null;
  peak_flops_per_second: number | null;
  flops_utilization: number | null;
  mfu: number | null;
  tokens_per_second: number | null;
  peak_memory_bytes: number | null;
  memory_capacity_bytes: number | null;
  peak_memory_host: string | null;
  peak_memory_allocator: string | null;
}

export interface NotMeasured {
  figure: string;
  reason: string;
}

export interface Report {
  session: string;
  location: string;
  merged_from: MergedFolder[];
  finding: string;
  findings: Finding[];
  requests: Latency | null;
  events: number;
  partial: boolean;
  missing_devices: number;
  duration_ms: number | null;
  steps: {
    count: number;
    cut: number;
    mean_ms: number | null;
    period_ms: number | null;
    inferred: boolean;
    name: string | null;
    other_kinds: { name: string; count: number; mean_ms: number }[];
  };
  hardware: Hardware;
  breakdown: Breakdown | null;
  hosts: HostReport[];
  /** Only in a shared page: what the lists lack, and the devices of those hosts. */
  omitted?: { hosts: number; devices: number; findings: number };
  stragglers: Straggler[];
  top_op_groups: OpGroup[];
  not_measured: NotMeasured[];
  problems: Problem[];
}

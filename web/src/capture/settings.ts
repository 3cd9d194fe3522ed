// The capture form's fields, which live in the URL so that a link fills the form in.

import type { CaptureRequest, CaptureTargets } from "../api/capture";

export const DEFAULTS = {
  hosts: "",
  selector: "",
  namespace: "",
  port: "9012",
  sample: "",
  name: "",
  duration: "2",
  delay: "0",
  retries: "3",
  host_tracer: "2",
  device_tracer: "1",
  python_tracer: "0",
};

export type Settings = typeof DEFAULTS;

export function settingsIn(params: URLSearchParams): Settings {
  const entries = Object.entries(DEFAULTS).map(([key, usual]) => [key, params.get(key) ?? usual]);
  return Object.fromEntries(entries);
}

export type Finding = "selector" | "addresses";

/** In a cluster the selector comes first, unless the link gives addresses. */
export function findingIn(params: URLSearchParams, inCluster: boolean): Finding {
  return inCluster && (params.has("selector") || !params.has("hosts")) ? "selector" : "addresses";
}

function targetsOf(settings: Settings, finding: Finding): CaptureTargets {
  if (finding === "addresses") return { hosts: settings.hosts };
  return {
    selector: settings.selector,
    namespace: settings.namespace.trim(),
    port: Number(settings.port),
    sample: Number(settings.sample),
  };
}

export function requestFor(settings: Settings, finding: Finding): CaptureRequest {
  return {
    ...targetsOf(settings, finding),
    session_id: settings.name.trim(),
    duration_ms: Math.round(1000 * Number(settings.duration)),
    delay_ms: Math.round(1000 * Number(settings.delay)),
    retries: Number(settings.retries),
    host_tracer_level: Number(settings.host_tracer),
    device_tracer_level: Number(settings.device_tracer),
    python_tracer_level: Number(settings.python_tracer),
  };
}

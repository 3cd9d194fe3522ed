import { useState } from "preact/hooks";
import type { UpdateParams } from "../app/history";
import { DEFAULTS, type Settings, settingsIn } from "./settings";

interface Props {
  params: URLSearchParams;
  update: UpdateParams;
  allowed: string[];
  busy: boolean;
  onSubmit(settings: Settings): void;
}

const TRACERS = [
  ["host_tracer", "Host tracer", ["Off", "Annotations", "Annotations and ops", "Everything"]],
  ["device_tracer", "Device tracer", ["Off", "On"]],
  ["python_tracer", "Python tracer", ["Off", "Every call (slows the job)"]],
] as const;

export function CaptureForm({ params, update, allowed, busy, onSubmit }: Props) {
  // The URL cannot tell a field that is being retyped from one at its default.
  const [settings, setSettings] = useState(() => settingsIn(params));
  const field = (key: keyof Settings) => ({
    value: settings[key],
    onInput({ currentTarget: { value } }: { currentTarget: { value: string } }) {
      setSettings((old) => ({ ...old, [key]: value }));
      update({ [key]: value === DEFAULTS[key] ? null : value });
    },
  });
  const submit = (event: Event) => {
    event.preventDefault();
    if (!busy) onSubmit(settings);
  };
  return (
    <form class="capture-form" aria-label="Capture" onSubmit={submit}>
      <div class="whole-row">
        <label>
          Addresses
          <textarea
            {...field("hosts")}
            required
            rows={3}
            spellcheck={false}
            placeholder="worker0, worker1:9013, 10.0.0.7"
            aria-describedby="capture-reach"
          />
        </label>
        <p id="capture-reach" class="muted">
          As the viewer's machine reaches them; port 9012 unless given.
          {!allowed.includes("any") && ` Allowed here: ${allowed.join(", ")}.`}
        </p>
      </div>
      <label>
        Duration (s)
        <input {...field("duration")} type="number" required min={0.001} max={3600} step="any" />
      </label>
      <label>
        Delay (s)
        <input {...field("delay")} type="number" required min={0} max={3600} step="any" />
      </label>
      <label>
        Retries if nothing ran
        <input {...field("retries")} type="number" required min={0} max={100} />
      </label>
      {TRACERS.map(([key, title, levels]) => (
        <label key={key}>
          {title}
          <select {...field(key)}>
            {levels.map((name, level) => (
              <option key={name} value={level}>
                {name}
              </option>
            ))}
          </select>
        </label>
      ))}
      <label class="two-thirds">
        Session name
        <input {...field("name")} spellcheck={false} placeholder="session_<date and time>" />
      </label>
      <button type="submit" class="primary" aria-disabled={busy}>
        Start capture
      </button>
    </form>
  );
}

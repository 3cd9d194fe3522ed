import { useEffect, useRef } from "preact/hooks";
import type { Capture, CaptureHost } from "../api/capture";
import { sessionHref } from "../app/route";
import { countOf, formatBytes, formatCount } from "../ui/format";
import { useShortList } from "../ui/useShortList";

export function isStored(host: CaptureHost): boolean {
  return host.status === "stored";
}

function hasFailed(host: CaptureHost): boolean {
  return host.done && !isStored(host);
}

function headline({ done, progress, failure, hosts }: Capture): string {
  if (!done) return progress ?? "";
  if (failure) return "The capture could not start";
  const stored = hosts.filter(isStored).length;
  if (stored === 0) return "Nothing was stored";
  const part = stored < hosts.length ? `${formatCount(stored)} of ` : "";
  return `Stored ${part}${countOf(hosts.length, "host")}`;
}

export function CaptureStatus({ capture, onStop }: { capture: Capture; onStop(): void }) {
  const { done, stopped, share, session, failure, notices, hosts } = capture;
  const section = useRef<HTMLElement>(null);
  useEffect(() => {
    section.current?.scrollIntoView({ block: "nearest" });
  }, [capture.id]);
  return (
    <section ref={section} class="capture-status" aria-label="Progress">
      <header class="section-head">
        <h2 aria-live={done ? "polite" : "off"}>{headline(capture)}</h2>
        {!done && (
          <button type="button" onClick={onStop}>
            {stopped ? "Stop waiting" : "Stop"}
          </button>
        )}
        {session !== null && (
          <a class="button" href={sessionHref("overview", session)}>
            Open {session}
          </a>
        )}
      </header>
      {/* Without a value, a bar shows only that work goes on. */}
      {!done && share === null && <progress aria-label="Capture" />}
      {!done && share !== null && <progress aria-label="Capture" value={share} />}
      {failure && <p role="alert">{failure}</p>}
      {notices.length > 0 && (
        <p class="muted" role="status">
          {notices.at(-1)}
        </p>
      )}
      {!failure && <Hosts hosts={hosts} />}
    </section>
  );
}

function Hosts({ hosts }: { hosts: CaptureHost[] }) {
  const rank = (host: CaptureHost) => (hasFailed(host) ? 0 : host.done ? 2 : 1);
  const worstFirst = [...hosts].sort((a, b) => rank(a) - rank(b));
  const { shown, toggle } = useShortList(worstFirst, 32, "host");
  const remedies = new Map(hosts.filter(hasFailed).map((host) => [host.status, host.remedy]));
  return (
    <>
      <table aria-label="Hosts">
        <thead>
          <tr>
            <th>Address</th>
            <th colSpan={2}>Status</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((host) => (
            <tr key={host.address}>
              <th scope="row">{host.address}</th>
              <td class={hasFailed(host) ? "failed" : undefined}>{host.status}</td>
              <td class="muted detail">
                {host.bytes === null ? host.message : formatBytes(host.bytes)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {toggle}
      {[...remedies].map(
        ([status, remedy]) =>
          remedy && (
            <p key={status}>
              <span class="failed">{status}:</span> {remedy}
            </p>
          ),
      )}
    </>
  );
}

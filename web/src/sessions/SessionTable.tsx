import { useMemo } from "preact/hooks";
import type { Session } from "../api/types";
import { sessionHref } from "../app/route";
import { countOf, formatAge, formatBytes, formatCount, formatDateTime, someOf } from "../ui/format";
import { shortNames } from "../ui/shortNames";
import { useShortList } from "../ui/useShortList";
import { timeOf } from "./find";

export function SessionTable({ sessions }: { sessions: Session[] }) {
  const { shown, toggle } = useShortList(sessions, 200, "session");
  return (
    <>
      <table aria-label="Sessions" class="sessions">
        <thead>
          <tr>
            <th>Session</th>
            <th colSpan={2}>Hosts</th>
            <th class="number">Size</th>
            <th colSpan={3}>Captured</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((session) => (
            <SessionRow key={session.name} session={session} />
          ))}
        </tbody>
      </table>
      {toggle}
    </>
  );
}

function SessionRow({ session }: { session: Session }) {
  const { name, location, hosts, bytes, captured, problems, merged_from: folders } = session;
  const date = timeOf(session);
  const hasError = problems.some(({ severity }) => severity === "error");
  // The first in full, since what they share often names the job.
  const named = useMemo(() => {
    const short = shortNames(hosts);
    return someOf(hosts.map((host, index) => (index > 0 && short.get(host)) || host));
  }, [session.version]);
  const afterRun = name.lastIndexOf("/") + 1;
  return (
    <tr>
      <th scope="row" class="session-name">
        <a href={sessionHref("overview", name)} title={location}>
          <span class="muted">{name.slice(0, afterRun)}</span>
          {name.slice(afterRun)}
        </a>
      </th>
      <td class="number">{formatCount(hosts.length)}</td>
      <td class="muted clipped stretch" title={someOf(hosts)}>
        {problems.length > 0 && (
          <span
            class={hasError ? "session-tag alarming" : "session-tag"}
            title={problems.map(({ file, message }) => `${file}: ${message}`).join("\n")}
          >
            {countOf(problems.length, hasError ? "problem" : "warning")}
          </span>
        )}
        {folders.length > 0 && (
          <span class="session-tag" title={folders.map((folder) => folder.name).join("\n")}>
            merged from {formatCount(folders.length)} folders
          </span>
        )}{" "}
        {named}
      </td>
      <td class="number">{formatBytes(bytes)}</td>
      <td>
        <time dateTime={date.toISOString()}>{formatDateTime(date)}</time>
        {!captured && (
          <span class="muted" title="It records no time, so this is when its files were written">
            {" "}
            (modified)
          </span>
        )}
      </td>
      <td class="muted">{formatAge(Date.now() - date.getTime())}</td>
      <td>
        <a href={sessionHref("timeline", name)}>Timeline</a>
      </td>
    </tr>
  );
}

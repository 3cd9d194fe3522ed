import { useRef, useState } from "preact/hooks";
import { getSchema } from "../api/query";
import { useResource } from "../api/useResource";
import { useParams } from "../app/history";
import { useViewMemory } from "../app/memory";
import type { SessionPageProps } from "../app/page";
import { Failure } from "../ui/Failure";
import { countOf, formatMs } from "../ui/format";
import { parseTableState, tableStateChanges } from "../ui/table/state";
import { EXAMPLES, FIRST_QUERY } from "./examples";
import { Result } from "./Result";
import { SchemaList } from "./SchemaList";
import { useQuery } from "./useQuery";
import "../styles/sql.css";

export function SqlPage({ session, revision }: SessionPageProps) {
  const [params, update] = useParams();
  const sql = params.get("sql");
  // Each query that was run has its own draft, so Back returns to what an example replaced.
  const drafts = useViewMemory<string>();
  const draftName = (of: string | null) => `draft of ${of}`;
  const draft = drafts.get(draftName(sql)) ?? sql ?? FIRST_QUERY;
  const setDraft = (text: string) => drafts.set(draftName(sql), text);
  const [attempt, setAttempt] = useState(0);
  const [run, stop] = useQuery(session, sql, `${revision}/${attempt}`);
  const schema = useResource(getSchema, revision);
  const editor = useRef<HTMLTextAreaElement>(null);

  const start = (text: string) => {
    if (text.trim() === "") return;
    if (text === draft) drafts.set(draftName(sql), null);
    drafts.set(draftName(text), null);
    if (text === sql) setAttempt(attempt + 1);
    else update({ ...tableStateChanges({}), sql: text }, "push");
  };
  const insert = (name: string) => {
    const area = editor.current;
    if (!area) return;
    area.setRangeText(name, area.selectionStart, area.selectionEnd, "end");
    area.focus();
    setDraft(area.value);
  };

  return (
    <main class="sql">
      <div class="sql-console">
        <textarea
          ref={editor}
          aria-label="SQL"
          rows={Math.min(Math.max(draft.split("\n").length, 6), 20)}
          spellcheck={false}
          autocapitalize="off"
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
            event.preventDefault();
            start(event.currentTarget.value);
          }}
        />
        <div class="sql-bar">
          <button type="button" class="primary" onClick={() => start(draft)}>
            Run
          </button>
          <button type="button" disabled={run.state !== "running"} onClick={stop}>
            Stop
          </button>
          <span class="muted" role="status">
            {run.state === "none" && "Ctrl-Enter runs the query."}
            {run.state === "running" && "Running…"}
            {run.state === "stopped" && "Stopped."}
            {run.state === "done" && `Took ${formatMs(run.elapsedMs)}.`}
          </span>
          {schema.data && (
            <span class="muted sql-limits">
              SQLite, read-only. Up to {countOf(schema.data.row_limit, "row")} and{" "}
              {schema.data.time_limit_ms / 1000} s.
            </span>
          )}
        </div>
        {run.state === "failed" && (
          <p class="sql-message sql-failure" role="alert">
            <strong>The query failed:</strong> {run.message}
          </p>
        )}
        {run.state === "done" && (
          <Result
            session={session}
            result={run.result}
            state={parseTableState(params)}
            onState={(state) => update(tableStateChanges(state))}
          />
        )}
      </div>
      <aside class="sql-aside">
        <section aria-label="Examples">
          <h2>Examples</h2>
          {EXAMPLES.map(({ title, sql: text }) => (
            <button
              key={title}
              type="button"
              class="sql-link"
              aria-current={text === sql}
              onClick={() => start(text)}
            >
              {title}
            </button>
          ))}
        </section>
        <Failure what="The tables could not be listed." of={schema} />
        {schema.data && (
          <SchemaList
            tables={schema.data.tables}
            onInsert={insert}
            onPreview={(table) => start(`SELECT * FROM ${table} LIMIT 100`)}
          />
        )}
      </aside>
    </main>
  );
}

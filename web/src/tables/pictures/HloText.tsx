import type { Row } from "../../api/tableData";
import { formatCount } from "../../ui/format";
import { formatCell, textIn } from "../../ui/table/cells";
import { equalsFilter } from "../../ui/table/terms";
import { programOf } from "../leads";
import { tableHref } from "../link";
import { scopeOf, type View } from "../view";
import { Picture, type PictureProps, useRows } from "./Picture";

const PAGE = 400;
const EVERY = "*";
// A string, a name, the word before a bracket, or a layout.
const TOKEN = /("(?:[^"\\]|\\.)*"|%[\w.-]+|(?<= )[a-z][\w-]*(?=\()|(?<=\])\{[^}]*\})/;

/** The entry computation, or another, or all. With an op or a filter, what the table holds. */
export function HloText({ view, filter }: PictureProps) {
  const { params, update } = view;
  const chosen = params.get("computation");
  const isNarrowed = Boolean(view.selection.op || filter);
  const total = useRows(view, { limit: 0 }).data?.total;
  const last = useRows(view, total ? { offset: total - 1 } : { limit: 0 }).data?.rows[0];
  const entry = last && !view.selection.op ? textIn(last, "computation") : null;
  const only = chosen === EVERY ? null : (chosen ?? (isNarrowed ? null : entry));

  const asked = Number(params.get("line")?.match(/^\d{1,9}$/)?.[0] ?? 0);
  const offset = filter ? 0 : asked;
  const condition = only === null ? "" : equalsFilter("computation", only);
  const resource = useRows(view, {
    filter: `${condition} ${filter}`,
    offset,
    limit: last ? PAGE : 0,
  });
  const { rows = [], matching = 0 } = resource.data ?? {};
  const longest = Math.max(...rows.map((row) => Number(row.self_us))) || 1;

  const button = (label: string, changes: Record<string, string | null>, pressed?: boolean) => (
    <button
      type="button"
      aria-pressed={pressed}
      onClick={() => update({ line: null, ...changes }, "push")}
    >
      {label}
    </button>
  );
  const controls = (
    <>
      {offset > 0 && button("Earlier", { line: String(Math.max(0, offset - PAGE)) })}
      {!filter && offset + PAGE < matching && button("Later", { line: String(offset + PAGE) })}
      {(!isNarrowed || chosen) && (
        <span class="joined">
          {button(isNarrowed ? "Rows below" : "Entry", { computation: null }, chosen === null)}
          {!isNarrowed && button("Whole program", { computation: EVERY }, chosen === EVERY)}
        </span>
      )}
    </>
  );
  const remark =
    rows.length > 0 &&
    `Instructions ${formatCount(offset + 1)} to ${formatCount(offset + rows.length)} of ${formatCount(matching)}, with their self time.`;
  return (
    <Picture
      title="HLO text"
      resource={resource}
      filter={filter}
      remark={remark}
      controls={controls}
    >
      <ol class="hlo-text" key={`${only}/${offset}`}>
        {rows.map((row, index) => (
          <li key={index}>
            {row.computation !== rows[index - 1]?.computation && (
              <h3>
                {row.computation === entry && "ENTRY "}%{row.computation}
              </h3>
            )}
            <span class="hlo-time" style={{ "--share": Number(row.self_us) / longest }}>
              {row.self_us !== null && formatCell(row.self_us, "microseconds")}
            </span>
            <Instruction view={view} row={row} />
          </li>
        ))}
      </ol>
    </Picture>
  );
}

/** Its name leads to its graph, an operand to its own text, and a computation to its instructions. */
function Instruction({ view: { session, selection }, row }: { view: View; row: Row }) {
  const focus = { ...scopeOf(selection), program: programOf(row) ?? undefined };
  const operands = new Set(textIn(row, "operands")?.split(", "));
  const mark = (token: string) => {
    const name = token.slice(1);
    if (token === row.opcode) return <b>{token}</b>;
    if (token.startsWith("{")) return <span class="muted">{token}</span>;
    if (!token.startsWith("%")) return token;
    if (name === row.op)
      return <a href={tableHref(session, "neighbours", { ...focus, op: name })}>{token}</a>;
    const href = operands.has(name)
      ? tableHref(session, "hlo", { ...focus, op: name })
      : `${tableHref(session, "hlo", focus)}&computation=${encodeURIComponent(name)}`;
    return (
      <a class="mention" href={href} tabIndex={operands.has(name) ? -1 : 0}>
        {token}
      </a>
    );
  };
  const pieces = (textIn(row, "text") ?? "").split(TOKEN);
  return (
    <code title={[row.framework_op, row.source].filter(Boolean).join("\n")}>
      {pieces.map((piece, index) => (index % 2 === 1 ? mark(piece) : piece))}
    </code>
  );
}

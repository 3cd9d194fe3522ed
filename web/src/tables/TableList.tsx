import { useEffect, useRef, useState } from "preact/hooks";
import { getCounts, type TableCount, type TableDefinition } from "../api/tables";
import { useResource } from "../api/useResource";
import { sentence } from "../ui/format";
import { formatCell } from "../ui/table/cells";
import { Failure } from "./Failure";
import { selectionParams, tableHref } from "./link";
import { onlyParams, takenBy, type View } from "./view";

// Counting fills every table, which a large session should not do unasked.
const MOST_BYTES_COUNTED_UNASKED = 100e6;

let counted: { key: string; counts: TableCount[] } | null = null;

interface Props extends Omit<View, "table"> {
  tables: TableDefinition[];
  current: string;
  bytes?: number;
  /** Counting waits for the table on screen, which it would slow down. */
  mayCount: boolean;
}

export function TableList(props: Props) {
  const { session, tables, current, selection, params, update, bytes = Infinity } = props;
  const key = `${session}/${props.revision}`;
  const [asked, setAsked] = useState(false);
  const counts = counted?.key === key ? counted.counts : null;
  const counting = asked || (props.mayCount && bytes <= MOST_BYTES_COUNTED_UNASKED);
  const resource = useResource(async (signal) => {
    if (counting && !counts) counted = { key, counts: await getCounts(session, signal) };
    return counted;
  }, `${key}/${counting}`);

  const list = useRef<HTMLElement>(null);
  useEffect(
    () => list.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" }),
    [],
  );

  const item = (table: TableDefinition) => {
    const { name, question } = table;
    const count = counts?.find((each) => each.name === name);
    const taken = takenBy(table, selection);
    // In place, so that the list keeps its focus and its scrolling.
    const open = (event: MouseEvent) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      update(onlyParams(params, [["name", name], ...selectionParams(taken)]), "push");
      scrollTo(0, 0);
    };
    return (
      <li key={name} class={count?.rows === 0 ? "no-rows-listed" : undefined}>
        <a
          href={tableHref(session, name, taken)}
          aria-current={name === current ? "page" : undefined}
          title={count?.why_empty ? `${question}\nEmpty: ${sentence(count.why_empty)}` : question}
          onClick={open}
        >
          {name}
          {count && count.rows > 0 && (
            <small aria-hidden="true" title="Rows, for all hosts and steps">
              {formatCell(count.rows, "large_count")}
            </small>
          )}
        </a>
      </li>
    );
  };
  return (
    <nav
      class="table-list"
      aria-label="Tables"
      aria-busy={counting && !counts && !resource.error}
      ref={list}
    >
      {[...new Set(tables.map(({ topic }) => topic))].map((topic) => (
        <section key={topic}>
          <h2>{topic}</h2>
          <ul>{tables.filter((table) => table.topic === topic).map(item)}</ul>
        </section>
      ))}
      {!counts && bytes > MOST_BYTES_COUNTED_UNASKED && !resource.error && (
        <button type="button" disabled={asked} onClick={() => setAsked(true)}>
          {asked ? "Counting…" : "Count every table’s rows"}
        </button>
      )}
      <Failure resource={resource} />
    </nav>
  );
}

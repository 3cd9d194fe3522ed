import { useState } from "preact/hooks";
import type { SqlTable } from "../api/query";
import { FilterBox } from "../ui/FilterBox";

interface Props {
  tables: SqlTable[];
  onInsert(name: string): void;
  onPreview(table: string): void;
}

export function SchemaList({ tables, onInsert, onPreview }: Props) {
  const [filter, setFilter] = useState("");
  const wanted = filter.trim().toLowerCase();
  const found = tables.flatMap((table) => {
    if (table.name.includes(wanted)) return [{ ...table, open: table.name === "events" }];
    const columns = table.columns.filter(({ name }) => name.includes(wanted));
    return columns.length > 0 ? [{ ...table, columns, open: true }] : [];
  });
  return (
    <section class="sql-schema" aria-label="Tables">
      <h2>Tables</h2>
      <FilterBox label="Find a table or column" value={filter} onChange={setFilter} />
      {found.length === 0 && <p class="muted">No name holds that.</p>}
      {found.map(({ name, meaning, columns, open }) => (
        <details key={`${name}/${open}`} open={open}>
          <summary title={meaning}>{name}</summary>
          <p class="muted">{meaning}</p>
          <ul>
            {columns.map((column) => (
              <li key={column.name}>
                <button
                  type="button"
                  title={column.meaning.replaceAll("`", "")}
                  onClick={() => onInsert(column.name)}
                >
                  <code>{column.name}</code>
                </button>
              </li>
            ))}
          </ul>
          <button type="button" class="sql-link" onClick={() => onPreview(name)}>
            Show its first rows
          </button>
        </details>
      ))}
    </section>
  );
}

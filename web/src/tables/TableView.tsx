import { useEffect, useMemo, useRef } from "preact/hooks";
import type { Row } from "../api/tableData";
import { tableDownloadUrl } from "../api/tables";
import { timelineLink } from "../timeline/link";
import { sentence } from "../ui/format";
import { Loading } from "../ui/Loading";
import { Problems } from "../ui/Problems";
import { saveUrl } from "../ui/table/download";
import { formatSort, parseTableState, type TableState, tableStateChanges } from "../ui/table/state";
import { TableFrame } from "../ui/table/TableFrame";
import { useSettled } from "../ui/useSettled";
import { Failure } from "./Failure";
import { type Lead, leadsOf } from "./leads";
import { PICTURES } from "./pictures/all";
import { LayoutButtons, layoutOf, toggledOf, treeColumns, treeHooks } from "./tree";
import { usePage } from "./usePage";
import { queryOf, type View } from "./view";

/** One table under one selection: its notes, its picture and its rows. */
export function TableView({ view, onShown }: { view: View; onShown(): void }) {
  const state = parseTableState(view.params);
  const layout = layoutOf(view);
  const isTree = layout !== "flat";
  const filter = useSettled(state.filter);
  const flat = { ...queryOf(view), filter, sort: state.sort && formatSort(state.sort) };
  const query = isTree ? { ...flat, unfold: layout, toggle: toggledOf(view).join(",") } : flat;
  const { resource, sample, want, busy } = usePage(query, view.revision);
  const page = resource.data;
  useEffect(() => {
    if (page) onShown();
  }, [page?.version]);
  const columns = useMemo(
    () => (isTree ? treeColumns : Array.from)(page?.columns ?? []),
    [page?.version, isTree],
  );
  // The row whose values are shown stays when its page has been scrolled away.
  const opened = useRef<{ place: string; row?: Row }>({ place: "" });

  if (!page) {
    return resource.error ? (
      <Failure resource={resource} />
    ) : (
      <Loading>Working out the table…</Loading>
    );
  }
  const remarks = (
    <>
      <Failure resource={resource} />
      <Problems problems={page.problems} />
      {page.notes.length > 0 && (
        <ul class="table-notes" aria-label="Notes">
          {page.notes.map((note) => (
            <li key={note}>{note}</li>
          ))}
        </ul>
      )}
    </>
  );
  if (page.total === 0) {
    return (
      <>
        {remarks}
        <p class="why-empty" role="status">
          <strong>This table is empty.</strong> {sentence(page.why_empty ?? "it has no rows")}{" "}
          {view.selection.op && (
            <a
              href={timelineLink(view.session, {
                name: view.selection.op,
                only: { hosts: view.selection.hosts?.join() || null, steps: view.selection.steps },
              })}
            >
              Find {view.selection.op} in the timeline
            </a>
          )}
        </p>
      </>
    );
  }

  const at = (index: number) => {
    const row = page.rows[index - page.offset];
    if (index !== state.row) return row;
    const place = `${page.order}${index}`;
    if (row) opened.current = { place, row };
    return opened.current.place === place ? opened.current.row : undefined;
  };
  const leadsByRow = new Map<Row, Lead[]>();
  const leads = (row: Row) =>
    leadsByRow.get(row) ?? leadsByRow.set(row, leadsOf(view, row)).get(row) ?? [];
  const onState = (next: TableState) => {
    view.update({
      ...tableStateChanges(next),
      ...(next.filter !== state.filter && { toggle: null }),
    });
  };
  const Picture = PICTURES[view.table.name];
  return (
    <>
      {remarks}
      {Picture && (
        <Picture
          view={{ ...view, version: page.version, revision: page.version }}
          filter={filter}
        />
      )}
      <div class="table-rows">
        <TableFrame
          label={view.table.name}
          columns={columns}
          source={{ count: page.matching, at, sample, want }}
          total={page.total}
          notUnderstood={page.not_understood}
          busy={busy || filter !== state.filter}
          state={state}
          onState={onState}
          onDownload={(format) =>
            saveUrl(tableDownloadUrl(flat, format), `${view.table.name}.${format}`)
          }
          linkOf={(row, { name }) => leads(row).find(({ column }) => column === name)?.href}
          actionsOf={(row) =>
            leads(row).map(({ label, href }) => (
              <a key={label} href={href}>
                {label}
              </a>
            ))
          }
          {...(isTree && treeHooks(view, page, leads))}
        >
          {view.table.tree && <LayoutButtons view={view} />}
        </TableFrame>
      </div>
    </>
  );
}

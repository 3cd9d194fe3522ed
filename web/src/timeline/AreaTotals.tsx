import { useMemo } from "preact/hooks";
import type { ApiError } from "../api/client";
import type { TimelineApi } from "../api/timeline";
import { useResource } from "../api/useResource";
import { DataTable } from "../ui/DataTable";
import { countOf, formatNs } from "../ui/format";
import { Loading } from "../ui/Loading";
import { numberIn } from "../ui/table/cells";
import { formatIds } from "./area";
import { Panel, type PanelProps, tableRowsIn } from "./Panel";
import { spanOf } from "./range";
import type { SelectedArea } from "./useArea";
import { useReport } from "./useRenewal";

interface Props extends PanelProps {
  api: TimelineApi;
  area: SelectedArea;
  onFail(error: ApiError | null): void;
}

export function AreaTotals({ api, area: { range, tracks, filter }, onFail, ...panel }: Props) {
  const { view, update } = panel.navigator;
  const ids = useMemo(() => formatIds(tracks ?? []), [tracks]);
  const { current: table, error } = useResource(
    async (signal) => (ids ? api.totals(ids, range, signal) : null),
    JSON.stringify([api.key, ids, range]),
  );
  useReport(error, onFail);
  const events = table?.rows.reduce((sum, row) => sum + (numberIn(row, "count") ?? 0), 0);
  const search = (name: unknown) => update({ search: `"${name}"` });

  const facts = [
    events !== undefined && countOf(events, "event"),
    tracks?.[0]?.derived && "on derived rows",
    filter && `selected under the filter “${filter}”`,
  ];

  function content() {
    if (!tracks) return <p role="alert">This session lacks a track that the link names.</p>;
    if (!ids) return <p class="muted">No track of events lies in this area.</p>;
    if (!table) return error ? <p class="muted">Not added up.</p> : <Loading>Adding up…</Loading>;
    if (table.rows.length === 0) return <p class="muted">No event lies in this area.</p>;
    return (
      <DataTable
        label="Totals"
        columns={table.columns}
        rows={table.rows}
        mostRows={tableRowsIn(panel.navigator)}
        state={view.table}
        onState={(state) => update({ table: state })}
        renderCell={(row, { name }) =>
          name === "name" ? (
            <button
              type="button"
              class="as-link"
              title="Mark these events"
              onClick={(click) => {
                click.stopPropagation();
                search(row.name);
              }}
            >
              {row.name}
            </button>
          ) : undefined
        }
        actionsOf={(row) => (
          <button type="button" onClick={() => search(row.name)}>
            Mark these events
          </button>
        )}
      />
    );
  }

  return (
    <Panel
      label="Area totals"
      title={formatNs(spanOf(range)) + (tracks ? ` on ${countOf(tracks.length, "track")}` : "")}
      aside={<span class="muted clipped">{facts.filter(Boolean).join(" · ")}</span>}
      hasExtent
      {...panel}
    >
      <div class="details-body whole">{content()}</div>
    </Panel>
  );
}

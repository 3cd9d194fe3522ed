import { useMemo } from "preact/hooks";
import type { TimelineApi, TimeRange } from "../api/timeline";
import { useResource } from "../api/useResource";
import { DataTable } from "../ui/DataTable";
import { countOf, formatNs } from "../ui/format";
import { Loading } from "../ui/Loading";
import { numberIn } from "../ui/table/cells";
import { formatIds, trackIdsOf } from "./area";
import type { Block } from "./layout";
import { Panel, type PanelProps, tableRowsIn } from "./Panel";
import { spanOf } from "./range";

interface Props extends PanelProps {
  api: TimelineApi;
  area: { range: TimeRange; blocks: Block[] };
}

export function AreaTotals({ api, area: { range, blocks }, ...panel }: Props) {
  const { view, update } = panel.navigator;
  const ids = useMemo(() => trackIdsOf(blocks), [blocks]);
  const tracks = formatIds(ids);
  const key = JSON.stringify([api.snapshot, tracks, range]);
  const { data, error } = useResource(
    async (signal) => ({ key, ...(await api.totals(tracks, range, signal)) }),
    key,
  );
  const table = data?.key === key ? data : null;
  const events = table?.rows.reduce((sum, row) => sum + (numberIn(row, "count") ?? 0), 0);
  const search = (name: unknown) => update({ search: `"${name}"` });

  function content() {
    if (!table) return error ? <p role="alert">{error.message}</p> : <Loading>Adding up…</Loading>;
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
      title={`${formatNs(spanOf(range))} on ${countOf(ids.length, "track")}`}
      aside={events !== undefined && <span class="muted">{countOf(events, "event")}</span>}
      hasExtent
      {...panel}
    >
      <div class="details-body whole">{content()}</div>
    </Panel>
  );
}

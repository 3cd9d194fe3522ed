import { useMemo } from "preact/hooks";
import type { Column, Row } from "../api/tableData";
import type { Arrival, Host, Place } from "../api/timeline";
import { DataTable } from "../ui/DataTable";
import { useShortHost } from "../ui/HostNames";
import { tableRowsIn } from "./Panel";
import type { Navigator } from "./useNavigator";

const COLUMNS: Column[] = (
  [
    ["host", "text", "The host of the call"],
    ["device", "text", "Its device"],
    ["arrival_ms", "milliseconds", "How long after the first device it entered the collective"],
    [
      "wait_ms",
      "milliseconds",
      "The part of its time blocked that went to waiting for the last device",
    ],
    ["duration_ms", "milliseconds", "How long it was blocked in all"],
  ] as const
).map(([name, unit, meaning]) => ({ name, unit, meaning, detail: false }));

const ROOM_FOR_BOLD = { host: 24 };

interface Props {
  calls: Arrival[];
  /** The selected one. */
  event: Place;
  hosts: Host[];
  navigator: Navigator;
}

/** The calls that meet in one collective, the latest first. */
export function Arrivals({ calls, event, hosts, navigator }: Props) {
  const short = useShortHost();
  const byRow = useMemo(() => {
    const sorted = [...calls].sort((a, b) => b.arrival_ns - a.arrival_ns);
    const first = sorted.at(-1)?.arrival_ns ?? 0;
    const rowOf = (call: Arrival): Row => ({
      host: hosts[call.host]?.name ?? null,
      device: call.device,
      arrival_ms: (call.arrival_ns - first) / 1e6,
      wait_ms: call.wait_ns === null ? null : call.wait_ns / 1e6,
      duration_ms: call.duration_ns / 1e6,
    });
    return new Map(sorted.map((call) => [rowOf(call), call]));
  }, [calls]);
  const rows = useMemo(() => [...byRow.keys()], [byRow]);

  function goTo(row: Row, click: Event) {
    click.stopPropagation();
    navigator.goTo(byRow.get(row) as Arrival, "jump");
  }

  return (
    <DataTable
      label="Arrivals"
      columns={COLUMNS}
      rows={rows}
      extraWidths={ROOM_FOR_BOLD}
      mostRows={tableRowsIn(navigator)}
      state={navigator.view.table}
      onState={(table) => navigator.update({ table })}
      renderCell={(row, { name }) => {
        if (name !== "host") return undefined;
        const { key, at } = byRow.get(row) as Arrival;
        return key === event.key && at === event.at ? (
          <strong>{short(`${row.host}`)}</strong>
        ) : (
          <button type="button" class="as-link" onClick={(click) => goTo(row, click)}>
            {short(`${row.host}`)}
          </button>
        );
      }}
      actionsOf={(row) => (
        <button type="button" onClick={(click) => goTo(row, click)}>
          Select this call
        </button>
      )}
    >
      <h3>Arrivals</h3>
    </DataTable>
  );
}

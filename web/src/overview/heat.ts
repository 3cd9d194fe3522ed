import type { Heat, HeatRow } from "../api/overview";
import type { Cell } from "./cursor";

export const MEASURE_NAMES: Record<string, string> = {
  lateness: "Lateness",
  waiting: "Waiting for a later host",
  step: "Step time",
  compute: "Compute",
  collectives: "Collectives",
  input: "Input",
  device_to_device: "Device to device",
  copies: "Copies",
  compile: "Compilation",
  idle: "Idle",
};

/** The rows that get a name, at least `apart` rows from each other. The worst choose first. */
export function labelledRows(rows: Pick<HeatRow, "mean_ms">[], apart: number): number[] {
  const meanOf = (row: number) => rows[row]?.mean_ms ?? -1;
  const chosen: number[] = [];
  for (const row of [...rows.keys()].sort((a, b) => meanOf(b) - meanOf(a))) {
    if (chosen.every((other) => Math.abs(other - row) >= apart)) chosen.push(row);
  }
  return chosen.sort((a, b) => a - b);
}

export function hottestCell({ rows }: Heat): Cell {
  let hottest = { row: 0, column: 0, ms: -1 };
  rows.forEach(({ values_ms }, row) => {
    values_ms.forEach((ms, column) => {
      if (ms !== null && ms > hottest.ms) hottest = { row, column, ms };
    });
  });
  return hottest;
}

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Bar } from "../src/api/overview";
import { blockAround, joinSpans, moved } from "../src/overview/cursor";
import { labelledRows } from "../src/overview/heat";
import { topOf } from "../src/overview/paint";

test("the worst row is named, whatever its neighbours", () => {
  const rows = [1, 1, 1, 9, 2, null, 1, 1].map((mean_ms) => ({ mean_ms }));
  assert.deepEqual(labelledRows(rows, 3), [0, 3, 6]);
  assert.equal(labelledRows(rows, 1).length, rows.length);
});

test("one very long step does not flatten the others", () => {
  const bars = (periods: number[]) => periods.map((period_ms) => ({ period_ms }) as Bar);
  assert.equal(topOf(bars([9, 10, 28])), 30);
  assert.equal(topOf(bars([9, 10, 5000])), 20);
  assert.equal(topOf(bars([0])), 1);
});

test("the cursor and a zoom stay inside the picture", () => {
  const size = { rows: 16, columns: 4 };
  assert.deepEqual(moved({ row: 3, column: 1 }, "ArrowUp", 10, size), { row: 0, column: 1 });
  assert.equal(moved({ row: 3, column: 1 }, "x", 1, size), null);
  const { columns } = blockAround({ row: 8, column: 3 }, size);
  const spans = [0, 10, 20, 30].map((first) => ({ first, last: first + 9 }));
  assert.equal(joinSpans(spans, columns), "20-39");
});

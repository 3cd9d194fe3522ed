import assert from "node:assert/strict";
import { test } from "node:test";
import { clamp, pan, SHORTEST_SPAN_NS, spanOf, timeAt, zoom } from "../src/timeline/range";
import { rulerFor } from "../src/timeline/ruler";

test("zooming keeps the instant under the pointer, down to the shortest span", () => {
  let range = { start: 0, end: 2e9 };
  for (let turn = 0; turn < 100; turn++) {
    range = clamp(zoom(range, 0.7, 0.25), 2e9);
    assert.ok(Math.abs(timeAt({ range, width: 1000 }, 250) - 5e8) < 1e-3);
  }
  assert.ok(Math.abs(spanOf(range) - SHORTEST_SPAN_NS) < 1e-3);
});

test("panning stops at the session's ends without changing the span", () => {
  const range = { start: 100, end: 300 };
  assert.deepEqual(clamp(pan(range, -5), 1000), { start: 0, end: 200 });
  assert.deepEqual(clamp(pan(range, 5), 1000), { start: 800, end: 1000 });
  assert.deepEqual(clamp(zoom(range, 50, 0.5), 1000), { start: 0, end: 1000 });
});

test("an instant, and a session of no length, still get a span", () => {
  assert.deepEqual(clamp({ start: 50, end: 50 }, 1000), { start: 45, end: 55 });
  assert.deepEqual(clamp({ start: 0, end: 0 }, 0), { start: 0, end: SHORTEST_SPAN_NS });
});

function ruler(start: number, end: number) {
  const { originNs, ticks } = rulerFor({ range: { start, end }, width: 400 });
  return [originNs, ...ticks.map(({ label }) => label)];
}

test("the ruler counts from the session's start while labels are short", () => {
  assert.deepEqual(ruler(0, 1.6e9), [0, "0 ms", "500 ms", "1,000 ms", "1,500 ms"]);
});

test("zoomed far in, the ruler counts from a round origin", () => {
  assert.deepEqual(ruler(1_203_000_992, 1_203_001_002), [1_203_000_000, "+995 ns", "+1,000 ns"]);
});

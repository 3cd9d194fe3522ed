import assert from "node:assert/strict";
import { test } from "node:test";
import { parseLayout } from "../src/tables/graph/layout";
import { logScale, roundTicks } from "../src/tables/pictures/scale";

test("ticks are round, and few even for a range that has no room", () => {
  assert.deepEqual(roundTicks(0.05, 0.42, 4), [0.1, 0.2, 0.3, 0.4]);
  assert.deepEqual(roundTicks(0, 2, 8, 1), [0, 1, 2]);
  assert.deepEqual(roundTicks(7, 7, 5), [7]);
  assert.ok(roundTicks(1e14, 1e14 + 0.02, 5).length <= 6);
});

test("a logarithmic scale ignores what it cannot show", () => {
  const scale = logScale([0, Number.NaN, 2, 500], 0, 640);
  assert.deepEqual(scale.ticks, [1, 10, 100, 1000]);
  assert.equal(scale.at(1), 0);
  assert.ok(scale.at(500) < 640);
  assert.ok(Number.isFinite(logScale([], 300, 0).at(1)));
});

test("a layout is turned the right way up", () => {
  const plain = 'graph 1 2 3\nnode 0 1 2.5 2 1 "" solid\nedge 0 1 4 1 2 1 2 1 1 1 1 solid\nstop\n';
  assert.deepEqual(parseLayout(plain), {
    width: 144,
    height: 216,
    corners: [{ x: 0, y: 0 }],
    edges: [{ from: 0, to: 1, d: "M72.0,72.0C72.0,72.0 72.0,144.0 72.0,144.0" }],
  });
});

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Breakdown } from "../src/api/types";
import { segmentsOf, totalMs } from "../src/overview/segments";

const breakdown: Breakdown = {
  per: "step",
  compute_ms: 2,
  collectives_ms: 10,
  input_ms: null,
  device_to_device_ms: 0,
  copies_ms: 0,
  compile_ms: 0,
  idle_ms: 1,
};

test("waiting is a part of the collectives, not an addition", () => {
  assert.deepEqual(segmentsOf(breakdown, 6), [
    { category: "compute", ms: 2 },
    { category: "waiting", ms: 6 },
    { category: "collective", ms: 4 },
    { category: "idle", ms: 1 },
  ]);
});

test("a wait that overlaps compute does not lengthen the bar", () => {
  assert.equal(totalMs(segmentsOf(breakdown, 11.5)), 13);
});

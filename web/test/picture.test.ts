import assert from "node:assert/strict";
import { test } from "node:test";
import type { Slices } from "../src/api/types";
import { decodeLane, flatten, pick } from "../src/timeline/picture";

const names: Slices["names"] = [
  { name: "execute", kind: "other" },
  { name: "all-reduce", kind: "collective" },
  { name: "record", kind: "other" },
];
const lane = (index: number, ...slices: number[][]) =>
  decodeLane(names, { track: 7, lane: index, slices: slices.flat() });

test("in a folded row a collective shows, and a minor child does not cut its parent", () => {
  const lanes = [lane(0, [10, 80, 0, 1]), lane(1, [15, 1, 2, 3], [30, 20, 1, 1], [99, 1, 2, 1])];
  assert.deepEqual(
    flatten(lanes, 100).map(({ x, width, name, lane }) => [x, width, name, lane.lane]),
    [
      [10, 20, "execute", 0],
      [30, 20, "all-reduce", 1],
      [50, 40, "execute", 0],
      [99, 1, "record", 1],
    ],
  );
});

const scale = { range: { start: 1000, end: 2000 }, width: 100 };
const picture = { scale, slices: lane(0, [10, 20, 0, 1], [30, 10, 2, 50], [60, 1, 1, 1]) };

test("a single event is asked for at its middle, and one of many under the pointer", () => {
  assert.deepEqual(pick(picture, scale, 10.2)?.range, { start: 1200, end: 1210 });
  assert.deepEqual(pick(picture, scale, 32.5)?.range, { start: 1320, end: 1330 });
});

test("a thin slice can be picked from nearby, but not from afar", () => {
  assert.deepEqual(pick(picture, scale, 63)?.range, { start: 1600, end: 1610 });
  assert.equal(pick(picture, scale, 66), null);
});

test("a stretched picture is picked where it is shown", () => {
  const zoomed = { range: { start: 1550, end: 1650 }, width: 100 };
  assert.equal(pick(picture, zoomed, 55)?.slice.name, "all-reduce");
});

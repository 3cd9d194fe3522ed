import assert from "node:assert/strict";
import { test } from "node:test";
import type { Host } from "../src/api/types";
import {
  type Folding,
  heightOf,
  layOut,
  placeOf,
  ROW_HEIGHT,
  rowsBetween,
} from "../src/timeline/layout";
import { buildOutline, MOST_LANES_IN_A_ROW } from "../src/timeline/outline";

type Planes = Record<string, [name: string, lanes: number][]>;

function hostsOf(count: number, planes: Planes, firstId = 0): Host[] {
  let id = firstId;
  return Array.from({ length: count }, (_, index) => ({
    name: `worker${index}`,
    clock_offset_ms: 0,
    planes: Object.entries(planes).map(([name, tracks]) => ({
      name,
      tracks: tracks.map(([name, lanes]) => ({ id: id++, name, lanes, events: lanes })),
    })),
  }));
}

function blocksOf(hosts: Host[], folding: Partial<Folding> = {}) {
  const defaults: Folding = { level: "threads", toggled: [], host: null };
  return layOut(buildOutline(hosts).hosts, { ...defaults, ...folding });
}

function pool(name: string, threads: number, lanes: number): Planes[string] {
  return Array.from({ length: threads }, (_, index) => [`${name}/-${index}`, lanes]);
}

const CPU: Planes = {
  "/host:CPU": [["python", 30], ...pool("tf_XLAEigen", 8, 3), ...pool("tf_XLAPjRt", 6, 3)],
};

test("three hosts of fifteen threads fit a laptop's screen", () => {
  const blocks = blocksOf(hostsOf(3, CPU));
  assert.deepEqual(
    blocks.slice(0, 6).map(({ node }) => node.label),
    ["worker0", "python", "23 deeper lanes", "tf_XLAEigen", "tf_XLAPjRt", "worker1"],
  );
  assert.ok(heightOf(blocks) < 600);
});

test("unfolded, every lane has a row of its own", () => {
  const hosts = hostsOf(2, { "/device:GPU:0": [["Stream", 300]], ...CPU });
  const blocks = blocksOf(hosts, { level: "lanes" });
  const expected = hosts
    .flatMap(({ planes }) => planes.flatMap(({ tracks }) => tracks))
    .flatMap(({ id, lanes }) => Array.from({ length: lanes }, (_, lane) => [{ track: id, lane }]));
  assert.deepEqual(
    rowsBetween(blocks, 0, heightOf(blocks)).map(({ lanes }) => lanes),
    expected,
  );
});

test("a large pool is split, so that its folded rows leave no thread out", () => {
  const blocks = blocksOf(hostsOf(1, { "/host:CPU": [["python", 1], ...pool("eigen", 96, 3)] }));
  const rows = rowsBetween(blocks, 0, heightOf(blocks));
  assert.equal(rows.flatMap(({ lanes }) => lanes).length, 1 + 96 * 3);
  assert.ok(rows.every(({ lanes }) => lanes.length <= MOST_LANES_IN_A_ROW));
});

test("the rows of a window are those that a full scan finds in it", () => {
  const blocks = blocksOf(hostsOf(40, CPU), { level: "lanes", toggled: ["worker3", "worker4"] });
  const all = rowsBetween(blocks, 0, heightOf(blocks));
  for (let top = -100; top < heightOf(blocks) + 100; top += 97) {
    const bottom = top + 10 * ROW_HEIGHT;
    assert.deepEqual(
      rowsBetween(blocks, top, bottom),
      all.filter((row) => row.top < bottom && row.top + row.height > top),
    );
  }
});

test("a lane is found in the row that shows it", () => {
  const blocks = blocksOf(hostsOf(3, CPU), { toggled: ["worker1"] });
  for (const { top, height, lanes } of rowsBetween(blocks, 0, heightOf(blocks))) {
    for (const lane of lanes) assert.deepEqual(placeOf(blocks, lane), { top, height });
  }
  assert.equal(placeOf(blocks, { track: 16, lane: 0 }), null);
});

test("among folded hosts, the linked one and the toggled one are open", () => {
  const blocks = blocksOf(hostsOf(5, CPU), {
    level: "hosts",
    host: "worker3",
    toggled: ["worker1"],
  });
  const open = blocks.filter(({ node, open }) => node.kind === "host" && open);
  assert.deepEqual(
    open.map(({ host }) => host),
    ["worker1", "worker3"],
  );
});

test("track keys tell namesakes apart and outlast their ids", () => {
  const planes: Planes = {
    "/host:CPU": [
      ["python", 1],
      ["python", 1],
      ["python", 1],
    ],
  };
  const before = buildOutline(hostsOf(1, planes));
  const after = buildOutline(hostsOf(1, planes, 10));
  assert.deepEqual(
    [0, 1, 2].map((id) => after.trackIds.get(before.trackKeys.get(id))),
    [10, 11, 12],
  );
});

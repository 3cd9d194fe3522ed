import assert from "node:assert/strict";
import { test } from "node:test";
import type { Host } from "../src/api/timeline";
import { areaOver, formatIds, tracksIn, tracksOf } from "../src/timeline/area";
import {
  type Folding,
  heightOf,
  layOut,
  locatorOf,
  ROW_HEIGHT,
  type Row,
  rowsBetween,
  unfolding,
} from "../src/timeline/layout";
import { MOST_LANES_IN_A_ROW, pathTo } from "../src/timeline/nodes";
import { hostNode } from "../src/timeline/outline";
import { parseView, viewHref } from "../src/timeline/view";

type Planes = Record<string, [name: string, lanes: number][]>;

function hostsOf(count: number, planes: Planes): Host[] {
  let id = 0;
  return Array.from({ length: count }, (_, index) => ({
    name: `worker${index}`,
    clock_offset_ms: 0,
    tracks: Object.entries(planes).flatMap(([plane, tracks]) =>
      tracks.map(([name, lanes]) => {
        const key = `worker${index}:${plane}:${name}`;
        return { id: id++, key, name, plane, lanes, events: lanes };
      }),
    ),
  }));
}

const PLAIN: Folding = { level: "threads", toggled: [], host: null };

const nodesOf = (hosts: Host[]) => hosts.map((host) => hostNode(host, undefined));

function blocksOf(hosts: Host[], folding: Partial<Folding> = {}) {
  const roots = nodesOf(hosts).map((node) => [node, node.label]);
  return layOut(roots, { ...PLAIN, ...folding });
}

function lanesOf({ spec }: Row) {
  return spec.split(";").flatMap((part) => {
    const [track, first, last = first] = part.split(/[:-]/).map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => ({ track, lane: first + index }));
  });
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
    .flatMap(({ tracks }) => tracks)
    .flatMap(({ id, lanes }) => Array.from({ length: lanes }, (_, lane) => [{ track: id, lane }]));
  assert.deepEqual(rowsBetween(blocks, 0, heightOf(blocks)).map(lanesOf), expected);
});

test("a large pool is split, so that its folded rows leave no thread out", () => {
  const blocks = blocksOf(hostsOf(1, { "/host:CPU": [["python", 1], ...pool("eigen", 96, 3)] }));
  const rows = rowsBetween(blocks, 0, heightOf(blocks));
  assert.equal(rows.flatMap(lanesOf).length, 1 + 96 * 3);
  assert.ok(rows.every(({ lanes }) => lanes <= MOST_LANES_IN_A_ROW));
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
  const locate = locatorOf(blocks);
  for (const row of rowsBetween(blocks, 0, heightOf(blocks))) {
    const { top, height } = row;
    for (const lane of lanesOf(row)) assert.deepEqual(locate(lane), { top, height, hidden: false });
  }
  const { top, height } = blocks.find(({ key }) => key === "worker1");
  assert.deepEqual(locate({ track: 16, lane: 0 }), { top, height, hidden: true });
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

test("unfolding the path to a track shows its lanes, whatever was folded", () => {
  const hosts = hostsOf(2, CPU);
  const path = pathTo(nodesOf(hosts), "worker1:/host:CPU:tf_XLAEigen/-5");
  const folding = { ...PLAIN, toggled: ["worker0", "worker1"] };
  const blocks = blocksOf(hosts, { toggled: unfolding(path, folding) });
  const rows = rowsBetween(blocks, 0, heightOf(blocks));
  assert.ok(rows.some(({ spec }) => spec === `${path.at(-1).track.id}:2`));
  assert.equal(blocks[0].open, false);
});

test("a filter keeps the tracks that have all its words, and the selected one", () => {
  const filter = { words: "WORKER1 pjrt/-3", kept: "worker1:/host:CPU:python" };
  const [first, second] = hostsOf(2, CPU).map((host) => hostNode(host, undefined, filter));
  assert.equal(first, null);
  assert.deepEqual(
    second.children.map(({ label }) => label),
    ["python", "tf_XLAPjRt/-3"],
  );
});

const RANGE = { start: 0, end: 1 };

test("an area counts the tracks of the rows that were dragged over, by way of any link", () => {
  const hosts = hostsOf(3, { "/device:GPU:0": pool("Stream", 2, 1), ...CPU });
  const whole = nodesOf(hosts);
  const pinned = layOut([[whole[2].children[0], "worker2"]], PLAIN, true);
  for (const words of ["", "eigen", "worker1", "-1"]) {
    const filter = words ? { words, kept: "worker1:/host:CPU:python" } : null;
    const shown = hosts.flatMap((host) => hostNode(host, undefined, filter) ?? []);
    const roots = shown.map((node) => [node, node.label]);
    const blocks = [...pinned, ...layOut(roots, { ...PLAIN, toggled: ["worker0"] })];
    for (let first = 0; first < blocks.length; first++) {
      for (let last = first; last < blocks.length; last++) {
        const dragged = blocks.slice(first, last + 1);
        const area = areaOver(RANGE, dragged, hosts, words);
        const link = viewHref("run", { ...parseView(new URLSearchParams("filter=python")), area });
        const linked = parseView(new URLSearchParams(link.split("?")[1])).area;
        assert.deepEqual(
          new Set(tracksIn(linked, hosts, whole)),
          new Set(dragged.flatMap(tracksOf)),
        );
      }
    }
  }
});

test("derived rows count only in an area that has no others", () => {
  const hosts = hostsOf(2, { "/device:GPU:0": pool("Stream", 3, 1) });
  for (const { tracks } of hosts) Object.assign(tracks[0], { derived: true, holds: "steps" });
  const idsOver = (blocks) =>
    formatIds(tracksIn(areaOver(RANGE, blocks, hosts, ""), hosts, nodesOf(hosts)));
  assert.equal(idsOver(blocksOf(hosts)), "1-2,4-5");
  assert.equal(idsOver(blocksOf(hosts, { level: "hosts" })), "1-2,4-5");
  assert.equal(idsOver(blocksOf(hosts).slice(0, 2)), "0");
});

test("an area may end at a heading, and has no totals if an end is unknown", () => {
  const hosts = hostsOf(3, CPU);
  const upTo = (to: string) =>
    tracksIn(
      { range: RANGE, filter: "", stretches: [{ from: "worker1", to }] },
      hosts,
      nodesOf(hosts),
    );
  assert.equal(formatIds(upTo("worker0:/host:CPU:tf_XLAPjRt*")), "9-29");
  assert.equal(upTo("worker7"), null);
});

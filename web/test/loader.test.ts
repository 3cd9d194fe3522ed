import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Lane } from "../src/api/types";
import type { Row } from "../src/timeline/layout";
import { PictureLoader } from "../src/timeline/loader";
import type { Scale } from "../src/timeline/range";

interface Request {
  lanes: Lane[];
  scale: Scale;
  signal: AbortSignal;
  answer(): Promise<void>;
  fail(error: Error): Promise<void>;
}

/** A loader whose requests stay open until the test settles them. */
function setUp() {
  const requests: Request[] = [];
  const loader = new PictureLoader(
    (lanes, scale, signal) =>
      new Promise((resolve, reject) => {
        const rows = lanes.map((lane) => ({ ...lane, slices: [lane.lane, 1, 0, 1] }));
        const answer = () => sleep(0, resolve({ names: [{ name: "op", kind: "compute" }], rows }));
        requests.push({ lanes, scale, signal, answer, fail: (error) => sleep(0, reject(error)) });
      }),
    () => {},
  );
  return { loader, requests };
}

function row(track: number, count = 1): Row {
  const lanes = Array.from({ length: count }, (_, lane) => ({ track, lane }));
  return { key: String(track), top: 0, height: 17, lanes };
}

const until = (end: number, width = 1000): Scale => ({ range: { start: 0, end }, width });

test("requests stay within the API's bounds, and a row waits for all its lanes", async () => {
  const { loader, requests } = setUp();
  loader.want([row(0), row(1, 20)], until(100, 10_000));
  assert.deepEqual(
    requests.map(({ lanes, scale }) => lanes.length * scale.width),
    [65_536, 65_536, 5 * 8192],
  );
  await requests[0].answer();
  assert.deepEqual([...loader.pictures.keys()], ["0"]);
  await requests[2].answer();
  await requests[1].answer();
  assert.equal(loader.pictures.get("1").slices.length, 20);
  assert.equal(loader.busy, false);
});

test("scrolling loads only the new rows and forgets those that left", async () => {
  const { loader, requests } = setUp();
  loader.want([row(0), row(1)], until(100));
  await requests[0].answer();
  loader.want([row(1), row(2)], until(100));
  assert.deepEqual(requests[1].lanes, row(2).lanes);
  assert.deepEqual([...loader.pictures.keys()], ["1"]);
});

test("a zoom skips the frames between replies, and keeps the old picture meanwhile", async () => {
  const { loader, requests } = setUp();
  for (const end of [100, 90, 80, 70]) loader.want([row(0)], until(end));
  await requests[0].answer();
  assert.deepEqual(
    requests.map(({ scale }) => scale.range.end),
    [100, 70],
  );
  assert.deepEqual(loader.pictures.get("0").scale, until(100));
});

test("a slow request for a view that was left is cancelled, and its reply ignored", async () => {
  const { loader, requests } = setUp();
  loader.want([row(0)], until(100));
  loader.want([row(0)], until(50));
  await new Promise((resolve) => requests[0].signal.addEventListener("abort", resolve));
  await requests[1].answer();
  await requests[0].answer();
  assert.deepEqual(loader.pictures.get("0").scale, until(50));
});

test("a failure is reported, not retried in a loop, and cleared by the next success", async () => {
  const { loader, requests } = setUp();
  const error = new Error("unreadable");
  loader.want([row(0)], until(100));
  await requests[0].fail(error);
  assert.deepEqual([loader.failure, loader.busy, requests.length], [error, false, 1]);
  loader.want([row(0)], until(50));
  await requests[1].answer();
  assert.equal(loader.failure, null);
});

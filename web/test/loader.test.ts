import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Row } from "../src/timeline/layout";
import { PictureLoader } from "../src/timeline/loader";
import type { Scale } from "../src/timeline/range";

interface Request {
  specs: string[];
  scale: Scale;
  signal: AbortSignal;
  answer(): Promise<void>;
  fail(error: Error): Promise<void>;
}

/** A loader whose requests stay open until the test settles them. */
function setUp() {
  const requests: Request[] = [];
  const loader = new PictureLoader(
    (specs, { scale }, signal) =>
      new Promise((resolve, reject) => {
        const rows = specs.map(() => [0, 1, 0, 1]);
        const answer = () => sleep(0, resolve({ styles: [["op", "compute", false]], rows }));
        requests.push({ specs, scale, signal, answer, fail: (error) => sleep(0, reject(error)) });
      }),
    () => {},
  );
  const want = (rows: Row[], scale: Scale, search = "") => loader.want({ rows, scale, search });
  return { loader, want, requests };
}

function row(track: number, lanes = 1): Row {
  return { spec: String(track), top: 0, height: 17, lanes };
}

const until = (end: number, width = 1000): Scale => ({ range: { start: 0, end }, width });

test("requests stay within the API's bounds", async () => {
  const { loader, want, requests } = setUp();
  const rows = (count: number, lanes: number) =>
    Array.from({ length: count }, (_, i) => row(i, lanes));
  want(rows(20, 1), until(100, 10_000));
  await requests[0].answer();
  assert.deepEqual([loader.pictures.size, loader.busy], [16, true]);
  await requests[1].answer();
  want(rows(130, 32), until(100, 100));
  assert.deepEqual(
    requests.map(({ specs, scale }) => [specs.length, scale.width]),
    [
      [16, 8192],
      [4, 8192],
      [128, 100],
      [2, 100],
    ],
  );
});

test("a row that is shown twice loads once, and again for a new search", async () => {
  const { want, requests } = setUp();
  want([row(0), row(0)], until(100));
  await requests[0].answer();
  want([row(0)], until(100), "fusion");
  assert.deepEqual(
    requests.map(({ specs }) => specs),
    [["0"], ["0"]],
  );
});

test("scrolling loads only the new rows and forgets those that left", async () => {
  const { loader, want, requests } = setUp();
  want([row(0), row(1)], until(100));
  await requests[0].answer();
  want([row(1), row(2)], until(100));
  assert.deepEqual(requests[1].specs, ["2"]);
  assert.deepEqual([...loader.pictures.keys()], ["1"]);
});

test("a zoom skips the frames between replies, and keeps the old picture meanwhile", async () => {
  const { loader, want, requests } = setUp();
  for (const end of [100, 90, 80, 70]) want([row(0)], until(end));
  await requests[0].answer();
  assert.deepEqual(
    requests.map(({ scale }) => scale.range.end),
    [100, 70],
  );
  assert.deepEqual(loader.pictures.get("0").scale, until(100));
});

test("a slow request for a view that was left is cancelled, and its reply ignored", async () => {
  const { loader, want, requests } = setUp();
  want([row(0)], until(100));
  want([row(0)], until(50));
  await new Promise((resolve) => requests[0].signal.addEventListener("abort", resolve));
  await requests[1].answer();
  await requests[0].answer();
  assert.deepEqual(loader.pictures.get("0").scale, until(50));
});

test("a failure is reported, not retried in a loop, and cleared by the next success", async () => {
  const { loader, want, requests } = setUp();
  const error = new Error("unreadable");
  want([row(0)], until(100));
  await requests[0].fail(error);
  assert.deepEqual([loader.failure, loader.busy, requests.length], [error, false, 1]);
  want([row(0)], until(50));
  await requests[1].answer();
  assert.equal(loader.failure, null);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Finding } from "../src/api/types";
import type { WatchWindow } from "../src/api/watch";
import { alertsOf, lackOf, leadsOf } from "../src/watch/alerts";
import { barOf, columnsOf, topOf } from "../src/watch/columns";
import { isOverdue, stretchesOf } from "../src/watch/schedule";
import { tickText, timeTicks } from "../src/watch/timeTicks";
import { againstUsual, formatCost, missingHosts } from "../src/watch/wording";

process.env.TZ = "America/St_Johns";

const MINUTE = 60_000;

/** The window of that number, in a watch that looks once a minute. */
function windowOf(number: number, changes: Partial<WatchWindow> = {}): WatchWindow {
  return {
    window: number,
    unix_ms: number * MINUTE,
    duration_ms: 2000,
    state: "healthy",
    hosts: 2,
    missing: [],
    missing_count: 0,
    steps: 80,
    step_ms: 20,
    usual_ms: 20,
    breakdown: null,
    alert: null,
    recovered: [],
    open: [],
    session: null,
    baseline: null,
    cost: null,
    cost_is_measured: false,
    next_in_ms: 58_000,
    note: null,
    ...changes,
  };
}

const alerting = (kind: string) => ({ alert: { kind } as Finding, open: [kind] });
const minutesOf = (windows: WatchWindow[]) =>
  stretchesOf(windows).map(({ from, to }) => `${from / MINUTE}-${to / MINUTE}`);

test("a window reaches to the next, unless the watcher was off between them", () => {
  const late = windowOf(1, { unix_ms: 1.25 * MINUTE });
  const restarted = windowOf(2, { unix_ms: 30 * MINUTE });
  assert.deepEqual(minutesOf([windowOf(0), late, restarted]), ["0-1.25", "1.25-2.25", "30-31"]);
});

test("windows that the server left out leave no hole, but a pause among them does", () => {
  const hurried = windowOf(0, { next_in_ms: 0 });
  const restarted = windowOf(20, { unix_ms: 90 * MINUTE });
  assert.deepEqual(minutesOf([hurried, windowOf(10), restarted]), ["0-10", "10-11", "90-91"]);
});

test("a clock that was set back gives no stretch a negative length", () => {
  assert.deepEqual(minutesOf([windowOf(5), windowOf(6, { unix_ms: 0 })]), ["5-6", "0-1"]);
});

test("a watcher is overdue by what it promised", () => {
  assert.equal(isOverdue(windowOf(0), 2 * MINUTE), false);
  assert.equal(isOverdue(windowOf(0), 4 * MINUTE), true);
  assert.equal(isOverdue(windowOf(0, { next_in_ms: 10 * MINUTE }), 12 * MINUTE), false);
});

test("a pixel shows the slowest of its windows, and any trouble among them", () => {
  const changes: Record<number, Partial<WatchWindow>> = {
    13: { step_ms: 50 },
    20: { step_ms: null, open: ["hang"] },
  };
  const windows = Array.from({ length: 30 }, (_, number) => windowOf(number, changes[number]));
  const columns = columnsOf(stretchesOf(windows), (time) => time / (10 * MINUTE));
  assert.deepEqual(
    columns.map(({ left, right, window, isTroubled }) => [left, right, window.step_ms, isTroubled]),
    [
      [0, 1, 20, false],
      [1, 2, 50, false],
      [2, 3, 20, true],
    ],
  );
});

test("a slow window that is narrower than a pixel does not colour its wide neighbour", () => {
  const brief = windowOf(0, { step_ms: 50, next_in_ms: 0 });
  const stretches = stretchesOf([brief, windowOf(1, { unix_ms: 2000 })]);
  const columns = columnsOf(stretches, (time) => (10 * time) / MINUTE);
  assert.deepEqual(
    columns.map(({ left, right, window }) => [left, right, window.step_ms]),
    [
      [0, 1, 50],
      [1, 10, 20],
    ],
  );
});

test("a bar is as high as the step time, and absent if that was not measured", () => {
  const breakdown = { per: "step", compute_ms: 30, idle_ms: 10 } as WatchWindow["breakdown"];
  assert.deepEqual(barOf(windowOf(0, { breakdown })), [
    { category: "compute", ms: 15 },
    { category: "idle", ms: 5 },
  ]);
  assert.deepEqual(barOf(windowOf(0)), [{ category: "step", ms: 20 }]);
  assert.deepEqual(barOf(windowOf(0, { breakdown, step_ms: null })), []);
});

test("one stall does not flatten the chart, and the usual time is always in it", () => {
  const withStep = (step_ms: number) => [windowOf(0), windowOf(1), windowOf(2, { step_ms })];
  assert.ok(topOf(withStep(60)) > 60);
  assert.ok(topOf(withStep(9000)) < 200);
  assert.ok(topOf([windowOf(0, { step_ms: null, usual_ms: 300 })]) > 300);
  assert.ok(topOf([windowOf(0, { step_ms: null, usual_ms: null })]) > 0);
});

test("an alert is recovered, open, or over with no recovery", () => {
  const recovery = { kind: "straggler", window: 1, lasted_ms: MINUTE, text: "" };
  const alerts = alertsOf([
    windowOf(0, { recovered: [{ ...recovery, window: -5 }] }),
    windowOf(1, alerting("straggler")),
    windowOf(2, { ...alerting("straggler"), recovered: [recovery] }),
    windowOf(3),
    windowOf(4, alerting("straggler")),
    windowOf(5, { open: ["straggler"] }),
  ]);
  assert.deepEqual(
    alerts.map(({ window, end }) => [window.window, end]),
    [
      [4, "open"],
      [2, null],
      [1, recovery],
    ],
  );
});

test("an alert leads to the comparison, unless it is a hang or a session is gone", () => {
  const kept = { ...alerting("stall"), session: "b", baseline: "a" };
  const hrefs = (changes: Partial<WatchWindow>) =>
    leadsOf(windowOf(0, { ...kept, ...changes })).map(({ href }) => href);
  const [compare, overview] = ["#/compare?session=b&baseline=a", "#/overview?session=b"];
  assert.deepEqual(hrefs({}), [compare, overview]);
  assert.deepEqual(hrefs(alerting("hang")), [overview, compare]);
  assert.deepEqual(hrefs({ baseline: null }), [overview]);
  assert.deepEqual(hrefs({ baseline: "b" }), [overview]);
  assert.deepEqual(hrefs({ session: null }), []);
  assert.equal(lackOf(windowOf(0, kept)), null);
  assert.match(lackOf(windowOf(0, { ...kept, baseline: null })) ?? "", /^Its baseline/);
});

test("ticks are round in the reader's time zone, also across a change of its clocks", () => {
  const texts = (from: string, to: string, count: number) =>
    timeTicks(Date.parse(from), Date.parse(to), count).map(tickText);
  assert.deepEqual(texts("2027-01-04T22:10", "2027-01-05T01:10", 4), ["23:00", "01-05", "01:00"]);
  assert.deepEqual(texts("2027-01-04T10:00:10", "2027-01-04T10:01:10", 2), ["10:00:30", "10:01"]);
  assert.deepEqual(texts("2027-03-12T12:00", "2027-03-15T12:00", 4), ["03-13", "03-14", "03-15"]);
});

test("step time is put against the usual", () => {
  const texts = [25, 18, 20.01, 70, null].map((step_ms) => againstUsual(windowOf(0, { step_ms })));
  assert.deepEqual(texts, [
    "25% over the usual 20.0 ms",
    "10% under the usual 20.0 ms",
    "as the usual 20.0 ms",
    "3.5 times the usual 20.0 ms",
    "usually 20.0 ms",
  ]);
});

test("a cost under 1% keeps its digits, and hosts that are not named are counted", () => {
  assert.deepEqual([0.002, 0.00001, 0.123].map(formatCost), ["0.2%", "<0.01%", "12%"]);
  const missing = ["a", "b"].map((host) => ({ host, reason: "refused" }));
  assert.equal(
    missingHosts(windowOf(0, { missing, missing_count: 30 }), 1),
    "a (refused) and 29 more",
  );
});

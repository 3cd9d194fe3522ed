import assert from "node:assert/strict";
import { test } from "node:test";
import { matches } from "../src/ui/filter";
import {
  formatAge,
  formatBytes,
  formatExactNs,
  formatMs,
  formatShare,
  shellQuote,
} from "../src/ui/format";

test("durations have three digits in the unit that suits them", () => {
  assert.deepEqual([0, 0.000042, 0.0123, 0.99996, 5.1, -13.24, 123.4, 2001.8].map(formatMs), [
    "0 ms",
    "42 ns",
    "12.3 µs",
    "1.00 ms",
    "5.10 ms",
    "-13.2 ms",
    "123 ms",
    "2.00 s",
  ]);
});

test("exact times keep every nanosecond", () => {
  assert.deepEqual([0.25, 1500, 5_120_000, 3_600_000_000_001].map(formatExactNs), [
    "0.25 ns",
    "1.5 µs",
    "5.12 ms",
    "3600.000000001 s",
  ]);
});

test("a small share is not shown as none", () => {
  assert.deepEqual([0, 0.001, 0.376].map(formatShare), ["0%", "<1%", "38%"]);
});

test("sizes are decimal", () => {
  assert.deepEqual([999, 999_960, 3e15].map(formatBytes), ["999 B", "1.0 MB", "3000.0 TB"]);
});

test("a file from a clock that runs ahead has no negative age", () => {
  assert.deepEqual([-90e3, 90e3, 7.2e6, 2.6e8].map(formatAge), [
    "just now",
    "1 min ago",
    "2 h ago",
    "3 days ago",
  ]);
});

test("a path is quoted only where a shell needs it", () => {
  assert.equal(shellQuote("gs://bucket/run-1"), "gs://bucket/run-1");
  assert.equal(shellQuote("/logs/it's $new"), "'/logs/it'\\''s $new'");
});

test("a filter needs each of its words somewhere", () => {
  assert.ok(matches(" RUN1  worker2", ["run1/session", "Worker2"]));
  assert.ok(!matches("run1 worker3", ["run1/session", "worker2"]));
  assert.ok(matches("", ["anything"]));
});

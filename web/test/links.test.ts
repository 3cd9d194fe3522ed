import assert from "node:assert/strict";
import { test } from "node:test";
import { parseRoute, sessionHref } from "../src/app/route";
import { parseView, timelineHref, type View } from "../src/timeline/view";

test("any session name survives a link", () => {
  for (const name of ["run1/s", "a b+c&d=e?f#g", "100%2F", "<b>é\n", "."]) {
    const route = parseRoute(new URL(sessionHref("overview", name), "http://127.0.0.1/").hash);
    assert.equal(route.view === "overview" && route.session, name);
  }
});

test("a link that names no view of a session leads to the list", () => {
  for (const hash of ["", "#", "#/", "#/overview", "#/unknown?session=s", "#%"]) {
    assert.equal(parseRoute(hash).view, "sessions");
  }
});

test("a link holds the whole timeline view", () => {
  const view: View = {
    range: { start: 1_203_000.125, end: 1_203_010 },
    host: "worker 1",
    level: "lanes",
    toggled: ["worker0", "worker1:/host:CPU:python#2"],
    selection: { trackKey: "worker0:/host:CPU:a&b", lane: 3, range: { start: 0, end: 0.01 } },
  };
  assert.deepEqual(parseView(parseRoute(timelineHref("s", view)).params), view);
});

test("the damaged parts of a link are ignored", () => {
  const empty = { range: null, host: null, level: null, toggled: [], selection: null };
  for (const query of [
    "time=9..1&rows=some",
    "time=0..Infinity",
    "time=..5&track=t&lane=-1&at=1..2",
    "track=t&lane=0&at=1",
  ]) {
    assert.deepEqual(parseView(new URLSearchParams(query)), empty, query);
  }
});

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Session } from "../src/api/types";
import { parseRoute, sessionHref } from "../src/app/route";
import { findAgain, findSession } from "../src/sessions/find";
import { timelineLink } from "../src/timeline/link";
import { parseView, type View, viewHref } from "../src/timeline/view";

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

function session(name: string, captured: string | null = null, ...more: string[]): Session {
  const folder = (name: string) => ({ name, location: `/logs/${name}` });
  const merged_from = more.length > 0 ? [name, ...more].map(folder) : [];
  return { ...folder(name), captured, merged_from } as Session;
}

test("a link finds a merged session by the name of any of its folders", () => {
  const [alone, merged] = [session("run/c"), session("run/a", null, "run/b")];
  assert.deepEqual(
    ["run/a", "run/b", "run/c", "run/d", null].map((name) => findSession([alone, merged], name)),
    [merged, merged, alone, undefined, undefined],
  );
});

test("a link finds a session by its folder's own name, if no other has that", () => {
  const all = [session("x/s", null, "x/t"), session("y/s"), session("y/u"), session("u")];
  assert.deepEqual(
    ["s", "t", "u"].map((name) => findSession(all, name)?.name),
    [undefined, "x/s", "u"],
  );
});

test("a session stays the same capture as hosts join, but not in another folder or at another time", () => {
  const opened = session("run/b", "2026-12-25T10:00:00Z");
  assert.ok(findAgain([session("run/a", "2026-12-25T10:00:03Z", "run/b")], opened));
  assert.ok(!findAgain([session("other/b", "2026-12-25T10:00:00Z")], opened));
  assert.ok(!findAgain([session("run/b", "2026-12-25T11:00:00Z")], opened));
});

test("a session stays the same capture when a second one comes to its folder", () => {
  const opened = session("run", "2026-12-25T10:00:00Z");
  const first = { ...opened, name: "run/a" };
  const second = { ...opened, name: "run/b", captured: "2026-12-25T10:00:02Z" };
  assert.equal(findAgain([second, first], opened), first);
  assert.equal(findAgain([first, second], second), second);
});

const EMPTY = parseView(new URLSearchParams());

test("a link holds the whole timeline view", () => {
  const view: View = {
    range: { start: 1_203_000.125, end: 1_203_010 },
    host: "worker 1",
    level: "lanes",
    toggled: ["worker0", "worker1:/host:CPU:python#2"],
    pins: ["worker1", "worker0::Steps"],
    filter: "gpu stream",
    search: '"a&b"',
    find: true,
    event: { key: "worker0:/host:CPU:a&b", at: "-5_10.2" },
    area: null,
    marks: [
      { start: 1, end: 1 },
      { start: 2, end: 3.5 },
    ],
    path: true,
    tallPanel: true,
    table: { sort: { column: "count", descending: true }, filter: "x", details: false, row: 0 },
  };
  const area = {
    range: { start: 0, end: 0.01 },
    filter: "gpu",
    stretches: [{ from: "a", to: "b:c" }],
  };
  for (const each of [view, { ...view, event: null, area }, EMPTY]) {
    assert.deepEqual(parseView(parseRoute(viewHref("s", each)).params), each);
  }
});

test("another view's link asks for the first event of a whole name", () => {
  const target = { range: { start: 1, end: 2 }, host: "worker1" };
  const { params } = parseRoute(timelineLink("s", { ...target, name: "dot.1" }));
  assert.deepEqual(parseView(params), { ...EMPTY, ...target, search: '"dot.1"', find: true });
});

test("the damaged parts of a link are ignored", () => {
  for (const query of [
    "time=9..1&rows=some",
    "time=0..Infinity&mark=0..1e30",
    "time=..5&track=t&at=1..2&find=1",
    "at=1_2&area=1..2&from=a",
  ]) {
    assert.deepEqual(parseView(new URLSearchParams(query)), EMPTY, query);
  }
});

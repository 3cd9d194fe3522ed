import assert from "node:assert/strict";
import { test } from "node:test";
import { boxesOf, type Frame, framesOf, neighbourOf } from "../src/tables/pictures/flame";

const frames = framesOf([
  { id: 0, parent: null, name: "backward", total_us: 75 },
  { id: 1, parent: 0, name: "mlp", total_us: 50 },
  { id: 2, parent: null, name: "forward", total_us: 25 },
  { id: 3, parent: 2, name: "attention", total_us: 20 },
  { id: 4, parent: 2, name: "norm", total_us: 0.5 },
]);
const nameOf = (frame?: Frame) => frame && (frame.row?.name ?? "root");
const named = (name: string) => frames.find((frame) => nameOf(frame) === name) as Frame;
const drawn = (name: string) =>
  boxesOf(named(name), 0.01).map(({ frame, left, width }) => [nameOf(frame), left, width]);

test("a frame lies under its parent, and a sliver is left out", () => {
  assert.deepEqual(drawn("root"), [
    ["root", 0, 1],
    ["backward", 0, 0.75],
    ["mlp", 0, 0.5],
    ["forward", 0.75, 0.25],
    ["attention", 0.75, 0.2],
  ]);
});

test("zooming keeps the ancestors, and brings a sliver back", () => {
  assert.deepEqual(drawn("forward"), [
    ["root", 0, 1],
    ["forward", 0, 1],
    ["attention", 0, 0.8],
    ["norm", 0.8, 0.02],
  ]);
});

test("arrows move among the frames that are drawn", () => {
  const boxes = boxesOf(named("root"), 0.01);
  const from = (name: string, key: string) => nameOf(neighbourOf(boxes, named(name), key));
  assert.equal(from("mlp", "ArrowRight"), "attention");
  assert.equal(from("attention", "ArrowRight"), undefined);
  assert.equal(from("attention", "ArrowUp"), "forward");
  assert.equal(from("root", "ArrowDown"), "backward");
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { hitAt } from "../src/timeline/picture";

const scale = { range: { start: 1000, end: 2000 }, width: 100 };
// One event from pixel 10 to 30, a crowd from there to 40, and a thin one at 60.
const runs = [10, 20, 0, 1, 0, 10, 0, 50, 20, 1, 0, 1];
const picture = { scale, search: "", styles: [], runs };

test("the pixel under the pointer is asked for", () => {
  assert.deepEqual(hitAt(picture, scale, 10.2), {
    range: { start: 1100, end: 1110 },
    pixels: 20,
    style: 0,
    count: 1,
  });
  assert.deepEqual(hitAt(picture, scale, 32.5), {
    range: { start: 1320, end: 1330 },
    pixels: 10,
    style: 0,
    count: 50,
  });
});

test("a thin slice can be picked from nearby, but not from afar", () => {
  assert.deepEqual(hitAt(picture, scale, 63)?.range, { start: 1600, end: 1610 });
  assert.equal(hitAt(picture, scale, 66), null);
});

test("a stretched picture is picked where it is shown", () => {
  const zoomed = { range: { start: 1550, end: 1650 }, width: 100 };
  assert.deepEqual(hitAt(picture, zoomed, 55)?.range, { start: 1600, end: 1610 });
});

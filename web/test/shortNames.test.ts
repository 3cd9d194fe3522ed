import assert from "node:assert/strict";
import { test } from "node:test";
import { shortNames } from "../src/ui/shortNames";

function shown(...names: string[]): string[] {
  const short = shortNames(names);
  return names.map((name) => short.get(name) ?? name);
}

const pod = (slice: number, host: number) =>
  `maxtext-llama70b-slice-job-${slice}-${host}.maxtext-llama70b`;

test("what all names share goes, but for the word that a number belongs to", () => {
  assert.deepEqual(shown(pod(0, 3), pod(0, 37)), ["…job-0-3", "…job-0-37"]);
  assert.deepEqual(shown(pod(0, 3), pod(1, 3)), ["…job-0", "…job-1"]);
  assert.deepEqual(shown("t1v-n-5f3a9c21-w-0", "t1v-n-5f3a9c21-w-12"), ["…w-0", "…w-12"]);
  assert.deepEqual(shown("ip-10-0-1-7.ec2.internal", "ip-10-0-2-9.ec2.internal"), [
    "ip-10-0-1-7",
    "ip-10-0-2-9",
  ]);
});

test("a shared middle goes too", () => {
  assert.deepEqual(shown("prefill-llama70b-serving-pod7", "decode-llama70b-serving-pod2"), [
    "prefill…pod7",
    "decode…pod2",
  ]);
});

test("an odd name keeps no other long", () => {
  assert.deepEqual(shown("head", pod(0, 1), pod(0, 2)), ["head", "…job-0-1", "…job-0-2"]);
});

test("short names, a lone name and names with nothing in common stay", () => {
  for (const names of [
    [],
    ["worker-0", "worker-1"],
    [pod(0, 1), pod(0, 1)],
    ["a".repeat(30), "b".repeat(30)],
  ]) {
    assert.deepEqual(shown(...names), names);
  }
});

test("no two names come to read the same", () => {
  const alike = ["ip-10-7", "ip-10-7.ec2.internal", "ip-10-8.ec2.internal"];
  assert.deepEqual(shown(...alike), ["ip-10-7", "ip-10-7.ec2.internal", "ip-10-8"]);
  const words = ["trainer", "cluster", "7", "12"];
  const names = words.flatMap((word) =>
    ["-", ".", "_"].flatMap((mark) =>
      words.map((last) => `shared-prefix${mark}${word}-suffix${mark}${last}`),
    ),
  );
  for (let stride = 1; stride < names.length; stride++) {
    const some = names.filter((_, index) => index % stride === 0);
    assert.equal(new Set(shown(...some)).size, some.length);
  }
});

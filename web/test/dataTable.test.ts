import assert from "node:assert/strict";
import { test } from "node:test";
import type { Column, Row, Unit } from "../src/api/tableData";
import { formatCell } from "../src/ui/table/cells";
import { toCsv, toJson } from "../src/ui/table/download";
import { parseTableState, tableStateChanges, tableStateParams } from "../src/ui/table/state";
import { conditionsOf } from "../src/ui/table/terms";
import { fitWidths } from "../src/ui/table/widths";

const column = (name: string, unit: Unit): Column => ({ name, unit, meaning: "", detail: false });
const columns = [column("name", "text"), column("count", "count")];
const rows: Row[] = [
  { name: "w10", count: 5 },
  { name: 'say "a b"', count: null },
  { name: "w2", count: -7 },
  { name: "=SUM(A1)", count: 5 },
];

test("cells read as in a terminal", () => {
  assert.equal(formatCell(0.1234, "share"), "12.3%");
  assert.equal(formatCell(1234, "microseconds"), "1.23 ms");
  assert.equal(formatCell(999_600, "large_count"), "1 M");
  assert.equal(formatCell(-2048, "bytes"), "-2.0 kB");
  assert.equal(formatCell(12345.6, "decimal"), "12,346");
  assert.equal(formatCell(99.7, "decimal"), "99.7");
  assert.equal(formatCell(12345, "number"), "12345");
  assert.equal(formatCell(null, "count"), "–");
});

test("a value that could be misread is quoted", () => {
  const values = { a: "x<y>", b: 'say "a b"', c: "=1", d: 0, e: null, f: "" };
  assert.equal(conditionsOf(values), 'a=x<y> b="say ""a b""" c="=1" d=0 f=""');
});

test("downloads keep formulas as text, and negative numbers as numbers", () => {
  const csv = `name,count\r\nw10,5\r\n"say ""a b""",\r\nw2,-7\r\n'=SUM(A1),5\r\n`;
  assert.equal(toCsv({ columns, rows }), csv);
  assert.deepEqual(JSON.parse(toJson({ columns, rows })), rows);
});

test("the state survives a URL", () => {
  const state = { sort: { column: "a", descending: true }, filter: "x=1 y", details: true, row: 0 };
  assert.deepEqual(
    parseTableState(new URLSearchParams(tableStateParams(state, "p_")), "p_"),
    state,
  );
});

test("a new state clears what is left of the old one", () => {
  assert.deepEqual(tableStateChanges({ filter: "x", row: 0 }, "p_"), {
    p_filter: "x",
    p_sort: null,
    p_columns: null,
    p_row: "0",
  });
});

test("the widest text gives way first", () => {
  const needs = [50, 150, 900].map((most) => ({ least: Math.min(most, 100), most }));
  assert.deepEqual(fitWidths(needs, 500), [50, 150, 300]);
  assert.deepEqual(fitWidths(needs, 100), [50, 100, 100]);
});

// Sorts and filters rows in the page, by the rules that the server has for its tables.
import type { Cell, Column, Row } from "../../api/tableData";
import type { Sort } from "./state";

export const FILTER_HELP =
  'Words that a row must hold, or conditions such as host=worker0, name="a b" or count>10';

/** A filter for the rows whose `column` is `value`. */
export function equalsFilter(column: string, value: string | number): string {
  const text = String(value);
  return `${column}=${/[\s"]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text}`;
}

/** Spaces part terms, except within quotes, where two quotes stand for one. */
function termsOf(filter: string): string[] {
  const unquote = (_: string, inner: string) => inner.replaceAll('""', '"');
  const quoted = /"((?:[^"]|"")*)"?/g;
  const terms = filter.match(/(?:"(?:[^"]|"")*"?|[^\s"])+/g) ?? [];
  return terms.map((term) => term.replace(quoted, unquote)).filter((term) => term !== "");
}

function testOf(term: string, columns: Column[]): (row: Row) => boolean {
  const [, name = "", relation, operand = ""] = /^([^=<>]+)([=<>])(.*)$/s.exec(term) ?? [];
  if (!columns.some((column) => column.name === name)) {
    const word = term.toLowerCase();
    const holds = (cell?: Cell) => typeof cell === "string" && cell.toLowerCase().includes(word);
    return (row) => columns.some((column) => holds(row[column.name]));
  }
  // A condition that is still being typed hides nothing.
  if (operand === "") return () => true;
  const bound = Number(operand);
  return (row) => {
    const cell = row[name];
    if (typeof cell === "number") {
      return relation === "=" ? cell === bound : relation === "<" ? cell < bound : cell > bound;
    }
    return relation === "=" && operand === (typeof cell === "boolean" ? yesOrNo(cell) : cell);
  };
}

function yesOrNo(flag: boolean): string {
  return flag ? "yes" : "no";
}

export function filterRows(rows: Row[], columns: Column[], filter: string): Row[] {
  const tests = termsOf(filter).map((term) => testOf(term, columns));
  return tests.length === 0 ? rows : rows.filter((row) => tests.every((test) => test(row)));
}

const NATURAL = new Intl.Collator("en", { numeric: true });

/** Stable, and what was not measured comes last in both directions. */
export function sortRows(rows: Row[], sort: Sort | null): Row[] {
  if (!sort) return rows;
  const sign = sort.descending ? -1 : 1;
  return [...rows].sort((first, second) => {
    const a = first[sort.column] ?? null;
    const b = second[sort.column] ?? null;
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    if (typeof a === "string" && typeof b === "string") return sign * NATURAL.compare(a, b);
    if (typeof a === "string" || typeof b === "string") return typeof a === "string" ? sign : -sign;
    return sign * (Number(a) - Number(b));
  });
}

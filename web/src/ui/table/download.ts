import type { Cell, TableData } from "../../api/tableData";

export const FORMATS = ["csv", "json"] as const;
export type Format = (typeof FORMATS)[number];

function csvField(cell: Cell | undefined): string {
  if (typeof cell !== "string") return String(cell ?? "");
  // A spreadsheet would run such text as a formula.
  const text = /^[=+\-@\t\r]/.test(cell) ? `'${cell}` : cell;
  return /[,"\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function toCsv({ columns, rows }: TableData): string {
  const names = columns.map(({ name }) => name);
  const lines = [names, ...rows.map((row) => names.map((name) => row[name]))];
  return lines.map((cells) => `${cells.map(csvField).join(",")}\r\n`).join("");
}

export function toJson({ columns, rows }: TableData): string {
  const names = columns.map(({ name }) => name);
  return `[${rows.map((row) => `\n  ${JSON.stringify(row, names)}`).join(",")}\n]\n`;
}

export function saveUrl(url: string, fileName: string): void {
  Object.assign(document.createElement("a"), { href: url, download: fileName }).click();
}

export function saveText(text: string, fileName: string): void {
  const url = URL.createObjectURL(new Blob([text]));
  saveUrl(url, fileName);
  // Browsers read it after the click has returned.
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

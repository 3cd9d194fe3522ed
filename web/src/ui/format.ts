// Durations, counts and sizes read as they do in the command's text output.

export interface TimeUnit {
  name: string;
  /** The unit is 10 to this power nanoseconds. */
  exponent: number;
}

const NANOSECONDS: TimeUnit = { name: "ns", exponent: 0 };
const LARGER_UNITS: TimeUnit[] = [
  { name: "s", exponent: 9 },
  { name: "ms", exponent: 6 },
  { name: "µs", exponent: 3 },
];

/** The largest unit of which `ns` holds at least one. */
export function unitOf(ns: number): TimeUnit {
  return LARGER_UNITS.find(({ exponent }) => Math.abs(ns) >= 10 ** exponent) ?? NANOSECONDS;
}

/** Three significant digits. */
export function formatNs(ns: number): string {
  const unit = unitOf(Number(ns.toPrecision(3)));
  const value = ns / 10 ** unit.exponent;
  const size = Math.abs(value);
  const decimals = size >= 99.95 || unit === NANOSECONDS ? 0 : size >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${unit.name}`;
}

export function formatMs(ms: number): string {
  return ms === 0 ? "0 ms" : formatNs(ms * 1e6);
}

/** Every digit down to the nanosecond, and below it for short times. */
export function formatExactNs(ns: number): string {
  const { name, exponent } = unitOf(ns);
  return `${Number((ns / 10 ** exponent).toFixed(Math.max(exponent, 3)))} ${name}`;
}

export function formatCount(count: number): string {
  return count.toLocaleString("en-US");
}

export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first few, with an ellipsis if there are more. */
export function someOf(names: string[]): string {
  const shown = 8;
  return names.slice(0, shown).join(", ") + (names.length > shown ? ", …" : "");
}

export function formatShare(share: number): string {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  let value = bytes / 1000;
  for (const unit of ["kB", "MB", "GB"]) {
    if (value < 999.95) return `${value.toFixed(1)} ${unit}`;
    value /= 1000;
  }
  return `${value.toFixed(1)} TB`;
}

export function formatAge(elapsedMs: number): string {
  const minutes = Math.floor(elapsedMs / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours} h ago` : `${Math.floor(hours / 24)} days ago`;
}

/** In the reader's time zone. */
export function formatDateTime(date: Date): string {
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace("T", " ");
}

export function shellQuote(text: string): string {
  return /^[\w+=.,/:@%-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** A rough length of time, such as "45 s" or "3 min". */
export function formatSeconds(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

/** Stops a sentence from breaking between a time and its unit. */
export function keepUnitsWithNumbers(sentence: string): string {
  return sentence.replace(/(\d) ([nµm]?s)\b/g, "$1\u00a0$2");
}

/** A message of the server's, with a capital and a full stop. */
export function sentence(message: string): string {
  return message.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/\.?$/, ".");
}

// Writes the terms of a row filter or of a search. Only the server reads them.

export function quoted(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}

/** A filter for the rows whose `column` is `value`. */
export function equalsFilter(column: string, value: string | number): string {
  const text = String(value);
  return `${column}=${/[\s"]|^=|^$/.test(text) ? quoted(text) : text}`;
}

/** A condition for each value that is given. An empty text asks for what has no value. */
export function conditionsOf(values: Record<string, string | number | null | undefined>): string {
  return Object.entries(values)
    .flatMap(([name, value]) =>
      value === null || value === undefined ? [] : equalsFilter(name, value),
    )
    .join(" ");
}

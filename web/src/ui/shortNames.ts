// A fleet's hosts have long names that differ in a number or two, which cutting their ends hides.

/** Names of up to this many characters fit every label. */
const FITTING = 16;
/** An ellipsis is not worth fewer characters than this. */
const LEAST_DROPPED = 5;

/** Words at the even places, and what separates them at the odd ones. */
const partsOf = (name: string) => name.split(/([^\p{L}\p{N}]+)/u);

/**
 * The names without the words that they share: "…job-0-37" for "llama-slice-job-0-37.llama".
 * It has only those that it shortens, and no two of them read the same.
 */
export function shortNames(names: string[]): Map<string, string> {
  const families = familiesOf([...new Set(names)]);
  // One odd name, such as a coordinator's, must not keep all others long.
  const several = families.filter((family) => family.length > 1);
  const [first = [], ...others] = (several.length > 0 ? several : families).flat();
  if (others.length === 0) return new Map();
  const shared = new Set(first.filter((part) => others.every((parts) => parts.includes(part))));

  const pairs = families.flatMap((family) => {
    if (family.every((parts) => parts.join("").length <= FITTING)) return [];
    const kept = keptIn(family, shared);
    return family.map((parts) => [parts.join(""), abridged(parts, kept)] as const);
  });
  const uses = new Map(names.map((name) => [name, 1]));
  for (const [, short] of pairs) uses.set(short, (uses.get(short) ?? 0) + 1);
  return new Map(pairs.filter(([, short]) => uses.get(short) === 1));
}

/** Groups the names that have the same separators, so that their words can be compared by place. */
function familiesOf(names: string[]): string[][][] {
  const byShape = new Map<string, string[][]>();
  for (const parts of names.map(partsOf)) {
    const shape = parts.filter((_, place) => place % 2 === 1).join("a");
    const family = byShape.get(shape) ?? [];
    family.push(parts);
    byShape.set(shape, family);
  }
  return [...byShape.values()];
}

/** For each place, whether it stays. A number keeps what leads up to it, which says what it counts. */
function keptIn(family: string[][], shared: Set<string>): boolean[] {
  const [first = []] = family;
  const kept = first.map(
    (part, place) =>
      place % 2 === 0 && (!shared.has(part) || family.some((parts) => parts[place] !== part)),
  );
  for (let place = first.length - 1; place >= 2; place -= 2) {
    if (kept[place] && family.every((parts) => /^\d+$/.test(parts[place] ?? ""))) {
      kept[place - 2] = true;
    }
  }
  return kept.map(
    (stays, place) => stays || Boolean(place % 2 && kept[place - 1] && kept[place + 1]),
  );
}

function abridged(parts: string[], kept: boolean[]): string {
  let [text, dropped] = ["", ""];
  for (const [place, part] of parts.entries()) {
    if (kept[place])
      [text, dropped] = [text + (dropped.length < LEAST_DROPPED ? dropped : "…") + part, ""];
    else dropped += part;
  }
  // An ellipsis at the end would make "job-3" look like a cut "job-37".
  return text && dropped.length >= LEAST_DROPPED ? text : text + dropped;
}

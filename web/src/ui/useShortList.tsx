import { useViewMemory } from "../app/memory";
import { countOf } from "./format";

/** The first `limit` items, and a button that reveals the rest if there are more. */
export function useShortList<T>(items: T[], limit: number, noun: string) {
  const memory = useViewMemory<true>();
  const name = `every ${noun}`;
  const whole = memory.get(name);
  const shown = whole ? items : items.slice(0, limit);
  const toggle = items.length > limit && (
    <button type="button" class="show-all" onClick={() => memory.set(name, whole ? null : true)}>
      {whole ? `Show the first ${limit}` : `Show all ${countOf(items.length, noun)}`}
    </button>
  );
  return { shown, toggle };
}

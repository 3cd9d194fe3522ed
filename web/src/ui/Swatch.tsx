import type { Kind } from "../api/types";

/** Everything that has a colour. Each has the same one in every view. */
export type Category = Kind | "waiting" | "idle";

export const CATEGORY_NAMES: Record<Category, string> = {
  step: "Step",
  input: "Input",
  compute: "Compute",
  collective: "Collective",
  waiting: "Waiting for a later host",
  transfer: "Device to device",
  copy: "Copy",
  compile: "Compilation",
  idle: "Idle",
  other: "Other",
};

export function Swatch({ category }: { category: Category }) {
  return (
    <span class="swatch">
      <i class={`fill-${category}`} />
      {CATEGORY_NAMES[category]}
    </span>
  );
}

export function Legend({ categories }: { categories: Category[] }) {
  return (
    <span class="legend">
      {categories.map((category) => (
        <Swatch key={category} category={category} />
      ))}
    </span>
  );
}

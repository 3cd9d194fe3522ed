import type { Column, Row } from "../api/tableData";
import type { TablePage } from "../api/tables";
import { numberIn, textIn } from "../ui/table/cells";
import type { RowHooks } from "../ui/table/hooks";
import type { Lead } from "./leads";
import type { View } from "./view";

const INDENT = 14;
const DEEPEST = 16;
const ROOM_FOR_INDENTS = 90;

/** How the URL says that a tree is shown. "flat" is as any other table. */
const LAYOUTS = {
  first: "Tree",
  all: "Unfold all",
  none: "Fold all",
  flat: "Flat",
} as const;
export type Layout = keyof typeof LAYOUTS;

export function layoutOf({ table, params }: View): Layout {
  const asked = Object.keys(LAYOUTS).find((layout) => layout === params.get("tree"));
  return table.tree ? ((asked as Layout | undefined) ?? "first") : "flat";
}

export function toggledOf({ params }: View): string[] {
  return params.get("toggle")?.match(/\d{1,9}/g) ?? [];
}

/** As in a terminal, the first column of long text names the nodes. Here it comes first. */
export function treeColumns(columns: Column[]): Column[] {
  const name = columns.find(({ unit }) => unit === "long_text");
  return name ? [name, ...columns.filter((column) => column !== name)] : columns;
}

export function treeHooks(view: View, page: TablePage, leads: (row: Row) => Lead[]): RowHooks {
  const name = treeColumns(page.columns)[0]?.name ?? "";
  const branchOf = (row: Row) => page.branches?.[page.rows.indexOf(row)];
  const toggle = (row: Row) => {
    const toggled = new Set(toggledOf(view));
    const id = String(branchOf(row)?.row);
    if (!toggled.delete(id)) toggled.add(id);
    view.update({ toggle: [...toggled].join(","), row: null });
  };
  return {
    extraWidths: { [name]: ROOM_FOR_INDENTS },
    onRowKey(row, event) {
      const branch = branchOf(row);
      if (!branch || ![" ", branch.unfolded ? "ArrowLeft" : "ArrowRight"].includes(event.key))
        return;
      event.preventDefault();
      toggle(row);
    },
    renderCell(row, column) {
      if (column.name !== name) return undefined;
      const branch = branchOf(row);
      const text = textIn(row, name) ?? "";
      const href = leads(row).find((lead) => lead.column === "op")?.href;
      return (
        <span
          class="tree-node"
          style={{ paddingLeft: INDENT * Math.min(numberIn(row, "depth") ?? 0, DEEPEST) }}
        >
          {branch ? (
            <button
              type="button"
              aria-expanded={branch.unfolded}
              aria-label={text}
              onClick={() => toggle(row)}
            >
              {!href && text}
            </button>
          ) : (
            <i />
          )}
          {href ? <a href={href}>{text}</a> : !branch && text}
        </span>
      );
    },
  };
}

export function LayoutButtons({ view }: { view: View }) {
  return (
    <span class="joined">
      {Object.entries(LAYOUTS).map(([layout, label]) => (
        <button
          key={layout}
          type="button"
          aria-pressed={layout === layoutOf(view)}
          onClick={() =>
            view.update({ tree: layout === "first" ? null : layout, toggle: null, row: null })
          }
        >
          {label}
        </button>
      ))}
    </span>
  );
}

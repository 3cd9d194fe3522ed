import type { Column } from "../../api/tableData";
import { isText } from "./cells";
import type { Sort } from "./state";
import "../../styles/data-table.css";

interface Props {
  column: Column;
  /** By default the column's name. */
  label?: string;
  width?: number;
  sort: Sort | null;
  onSort(sort: Sort | null): void;
}

/** Clicks go through the likelier direction, the other one, and the table's own order. */
export function SortHeading({ column, label = column.name, width, sort, onSort }: Props) {
  const own = sort?.column === column.name ? sort : null;
  const likelier = !isText(column);
  const next =
    own && own.descending !== likelier
      ? null
      : { column: column.name, descending: own ? !likelier : likelier };
  return (
    <th
      scope="col"
      class={isText(column) ? "sorts" : "sorts number"}
      style={{ width }}
      aria-sort={own ? (own.descending ? "descending" : "ascending") : undefined}
    >
      <button type="button" title={column.meaning} onClick={() => onSort(next)}>
        {label}
      </button>
    </th>
  );
}

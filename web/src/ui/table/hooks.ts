import type { ComponentChildren } from "preact";
import type { Column, Row } from "../../api/tableData";

/** How a caller adds to a table's rows. */
export interface RowHooks {
  /** Where a cell leads, if anywhere. */
  linkOf?(row: Row, column: Column): string | null | undefined;
  /** Replaces the content of a cell, unless it gives undefined. */
  renderCell?(row: Row, column: Column): ComponentChildren;
  /** Pixels that `renderCell` needs beyond the text, by column. */
  extraWidths?: Record<string, number>;
  /** Links and buttons above a row's full values. */
  actionsOf?(row: Row): ComponentChildren;
  /** Keys that the table does not use itself. */
  onRowKey?(row: Row, event: KeyboardEvent): void;
}

import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Column, Row } from "../../api/tableData";
import { GridCell } from "./GridCell";
import type { RowHooks } from "./hooks";
import { SortHeading } from "./SortHeading";
import type { TableState } from "./state";
import { useRowWindow } from "./useRowWindow";
import { fitWidths, needOf } from "./widths";

/** Rows in the order in which they are shown. */
export interface RowSource {
  count: number;
  /** Undefined while the row is on its way. */
  at(index: number): Row | undefined;
  /** Rows to take the columns' widths from. */
  sample: Row[];
  /** Told which rows are on screen. */
  want?(first: number, count: number): void;
}

interface Props {
  label: string;
  columns: Column[];
  source: RowSource;
  state: TableState;
  onState(state: TableState): void;
  hooks: RowHooks;
  mostRows?: number;
}

/** Draws the rows that are on screen, and no others. */
export function Grid({ label, columns, source, state, onState, hooks, mostRows }: Props) {
  const { first, shown, width, contentHeight, scroller, moveTo, reveal } = useRowWindow(
    source.count,
    mostRows,
  );
  const [cursor, setCursor] = useState(state.row ?? 0);
  const needs = useMemo(
    () => columns.map((column) => needOf(column, source.sample, hooks.extraWidths?.[column.name])),
    [columns, source.sample],
  );
  const widths = fitWidths(needs, width);

  const order = JSON.stringify([state.sort, state.filter]);
  const drawnOrder = useRef(order);
  useEffect(() => {
    if (drawnOrder.current === order) return;
    drawnOrder.current = order;
    setCursor(0);
    moveTo(0);
  }, [order]);
  useEffect(() => {
    if (state.row === null) return;
    setCursor(state.row);
    reveal(state.row);
  }, [state.row, shown]);
  useEffect(() => source.want?.(first, shown), [source.want, first, shown]);

  const open = (row: number | null) => onState({ ...state, row });
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") open(null);
    if (event.target !== event.currentTarget || source.count === 0) return;
    const all = source.count;
    const moves = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -shown,
      PageDown: shown,
      Home: -all,
      End: all,
    };
    const move = (moves as Record<string, number>)[event.key];
    const row = source.at(cursor);
    if (move !== undefined) {
      event.preventDefault();
      const next = Math.max(0, Math.min(cursor + move, all - 1));
      setCursor(next);
      reveal(next);
      if (state.row !== null) open(next);
    } else if (event.key === "Enter") {
      open(state.row === cursor ? null : cursor);
    } else if (row) {
      hooks.onRowKey?.(row, event);
    }
  };
  const onRowClick = (event: MouseEvent, index: number) => {
    setCursor(index);
    if ((event.target as Element).closest("a, button") || getSelection()?.toString()) return;
    open(state.row === index ? null : index);
  };

  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset cannot hold a table that scrolls
    <div
      class="data-grid"
      role="group"
      aria-label={`Rows of ${label}`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys move through its rows
      tabIndex={0}
      onKeyDown={onKeyDown}
      {...scroller}
    >
      <div style={{ height: contentHeight, minWidth: widths.reduce((sum, each) => sum + each, 0) }}>
        <table aria-label={label} aria-rowcount={source.count + 1}>
          <thead>
            <tr>
              {columns.map((column, index) => (
                <SortHeading
                  key={column.name}
                  column={column}
                  width={widths[index]}
                  sort={state.sort}
                  onSort={(sort) => onState({ ...state, sort, row: null })}
                />
              ))}
              <td class="filler" />
            </tr>
          </thead>
          <tbody>
            {Array.from({ length: shown }, (_, offset) => first + offset).map((index) => (
              <tr
                key={index}
                aria-rowindex={index + 2}
                aria-current={index === state.row || undefined}
                class={index === cursor ? "cursor" : undefined}
                onClick={(event) => onRowClick(event, index)}
              >
                {columns.map((column) => (
                  <GridCell
                    key={column.name}
                    row={source.at(index)}
                    column={column}
                    hooks={hooks}
                  />
                ))}
                <td class="filler" />
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </div>
  );
}

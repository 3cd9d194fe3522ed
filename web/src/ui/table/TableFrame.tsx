import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { Column } from "../../api/tableData";
import { FilterBox } from "../FilterBox";
import { countOf, formatCount } from "../format";
import { FORMATS, type Format } from "./download";
import { Grid, type RowSource } from "./Grid";
import type { RowHooks } from "./hooks";
import { RowDetails } from "./RowDetails";
import type { TableState } from "./state";
import "../../styles/data-table.css";

const FILTER_HELP =
  'Words that a row must hold, or conditions such as host=worker0, name!="a b", total_us>=1.5ms or share>2%';

export interface FrameProps extends RowHooks {
  /** Names the table for screen readers, and its downloads. */
  label: string;
  columns: Column[];
  /** It scrolls beyond this many rows. By default as many as a screen has room for. */
  mostRows?: number;
  /** Goes at the start of the bar above the rows, such as a heading. */
  children?: ComponentChildren;
}

interface Props extends FrameProps {
  source: RowSource;
  /** Before filtering. */
  total: number;
  /** A sentence for each term of the filter that the server could not read. */
  notUnderstood: string[];
  /** The rows do not follow `state` yet. */
  busy: boolean;
  state: TableState;
  onState(state: TableState): void;
  /** Null while there is nothing to download. */
  onDownload: ((format: Format) => void) | null;
}

/** All of a table but where its rows come from: the page, the server, or a tree. */
export function TableFrame(props: Props) {
  const { label, columns, source, total, notUnderstood, busy, state, onState, onDownload } = props;
  const shown = useMemo(
    () =>
      columns.filter(({ name, detail }) => !detail || state.details || name === state.sort?.column),
    [columns, state.details, state.sort?.column],
  );
  const opened = state.row === null ? undefined : source.at(state.row);
  return (
    <div class="data-table" aria-busy={busy}>
      <div class="table-bar">
        {props.children}
        <span title={FILTER_HELP}>
          <FilterBox
            label="Filter rows"
            value={state.filter}
            onChange={(filter) => onState({ ...state, filter, row: null })}
          />
        </span>
        <span class="row-count muted" aria-live="polite">
          {source.count !== total && `${formatCount(source.count)} of `}
          {countOf(total, "row")}
        </span>
        {columns.some(({ detail }) => detail) && (
          <button
            type="button"
            aria-pressed={state.details}
            onClick={() => onState({ ...state, details: !state.details })}
          >
            All {columns.length} columns
          </button>
        )}
        {FORMATS.map((format) => (
          <button
            key={format}
            type="button"
            title="Download every column of the rows that pass the filter"
            disabled={!onDownload || busy || notUnderstood.length > 0}
            onClick={() => onDownload?.(format)}
          >
            {format.toUpperCase()}
          </button>
        ))}
      </div>
      {notUnderstood.length > 0 && (
        <div class="not-understood" role="alert">
          <strong>The filter was not understood.</strong>
          {notUnderstood.map((fault) => (
            <p key={fault}>{fault}</p>
          ))}
        </div>
      )}
      <Grid
        label={label}
        columns={shown}
        source={source}
        state={state}
        onState={onState}
        hooks={props}
        mostRows={props.mostRows}
      />
      {source.count === 0 && total > 0 && notUnderstood.length === 0 && (
        <p class="no-rows muted">No row passes the filter. {FILTER_HELP}.</p>
      )}
      {opened && (
        <RowDetails
          columns={columns}
          row={opened}
          place={state.row}
          hooks={props}
          onClose={() => onState({ ...state, row: null })}
        />
      )}
    </div>
  );
}

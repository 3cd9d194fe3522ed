import { useRef } from "preact/hooks";
import type { ApiError } from "../api/client";
import type { SearchSummary, TimelineApi } from "../api/timeline";
import { useResource } from "../api/useResource";

/** Each search reads every event, so typing gets a moment to go on. */
const TYPING_MS = 120;

export interface Search {
  /** The text whose matches are marked; empty if there are none. It lags behind the typing. */
  marked: string;
  summary: SearchSummary | null;
  pending: boolean;
  error: ApiError | null;
}

export function useSearch(api: TimelineApi, text: string): Search {
  const first = useRef(text);
  const { data, current, error } = useResource(
    async (signal) => {
      if (!text) return null;
      if (text !== first.current) await new Promise((typed) => setTimeout(typed, TYPING_MS));
      return signal.aborted ? null : { text, ...(await api.search(text, signal)) };
    },
    JSON.stringify([api.key, text]),
  );
  const summary = text && !error ? data : null;
  return {
    marked: summary && summary.count > 0 ? summary.text : "",
    summary,
    pending: text !== "" && !current && !error,
    error,
  };
}

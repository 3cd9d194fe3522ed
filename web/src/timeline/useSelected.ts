import { useMemo } from "preact/hooks";
import { ApiError } from "../api/client";
import type { Related, TimelineApi, TraceEvent } from "../api/timeline";
import { useResource } from "../api/useResource";
import { type OutlineNode, pathTo } from "./nodes";
import type { Rows } from "./useRows";
import type { EventName } from "./view";

export interface Selected {
  /** The one before stays until the next has arrived. */
  event: TraceEvent | null;
  /** Always that of `event`. It may take seconds longer. */
  related: Related | null;
  /** To the event's track. */
  path: OutlineNode[];
  /** `event` is not yet the one that was asked for. */
  pending: boolean;
  error: ApiError | null;
  relatedError: ApiError | null;
}

const NO_TRACK = new ApiError("This session has no track of the name that the link gives.", 404);

export function useSelected(api: TimelineApi, rows: Rows, name: EventName | null): Selected {
  const path = useMemo(() => (name ? pathTo(rows.hosts, name.key) : []), [rows.hosts, name?.key]);
  const track = path.at(-1)?.track?.id;
  const wanted = name && track !== undefined ? { track, at: name.at } : null;
  const key = JSON.stringify([api.key, wanted]);
  const { data: found } = useResource(
    (signal) => outcomeOf(key, wanted && api.event(wanted.track, wanted.at, signal)),
    key,
  );
  const { data: relations } = useResource(
    (signal) => outcomeOf(key, wanted && api.related(wanted.track, wanted.at, signal)),
    key,
  );

  const lost = name && !wanted && !rows.pending;
  const error = lost ? NO_TRACK : found?.key === key ? found.error : null;
  const event = (name && !error && found?.value) || null;
  const own = event && relations?.key === found?.key ? relations : null;
  return {
    event,
    related: own?.value ?? null,
    path,
    pending: name !== null && !error && (found?.key !== key || !event),
    error,
    relatedError: own?.error ?? null,
  };
}

/** A reply or its failure, with what it answers. */
async function outcomeOf<T>(key: string, reply: Promise<T> | null) {
  try {
    return { key, value: await reply, error: null };
  } catch (thrown) {
    return { key, value: null, error: ApiError.from(thrown) };
  }
}

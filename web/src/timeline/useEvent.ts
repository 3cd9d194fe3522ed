import { type ApiError, getEvent, type Snapshot } from "../api/client";
import type { Lane, TimeRange, TraceEvent } from "../api/types";
import { useResource } from "../api/useResource";

/** A lane and a stretch of time in it. */
export interface Place {
  lane: Lane;
  range: TimeRange;
}

export interface FoundEvent extends Place {
  event: TraceEvent;
}

/** The longest event at `place`. The one found before stays until the next has arrived. */
export function useEvent(
  snapshot: Snapshot,
  place: Place | null,
): { found: FoundEvent | null; error: ApiError | null } {
  const { data, error } = useResource(
    async (signal) => {
      if (!place) return null;
      const event = await getEvent(snapshot, place.lane, place.range, signal);
      const range = { start: event.start_ns, end: event.start_ns + event.duration_ns };
      return { event, lane: place.lane, range };
    },
    JSON.stringify([snapshot, place]),
  );
  return place ? { found: error ? null : data, error } : { found: null, error: null };
}

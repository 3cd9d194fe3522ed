import { useMemo } from "preact/hooks";
import type { Host, Track } from "../api/timeline";
import { tracksIn, tracksOf } from "./area";
import type { Block } from "./layout";
import type { Rows } from "./useRows";
import type { Area } from "./view";

export interface SelectedArea extends Area {
  /** Null if the session lacks one of them, or it is a derived row that has not arrived. */
  tracks: Track[] | null;
  /** The rows that show some of those tracks now. */
  blocks: Block[];
}

export function useArea(area: Area | null, hosts: Host[], rows: Rows): SelectedArea | null {
  const tracks = useMemo(() => area && tracksIn(area, hosts, rows.whole), [area, rows.whole]);
  return useMemo(() => {
    if (!area) return null;
    const own = new Set(tracks);
    const blocks = rows.blocks.filter((block) => tracksOf(block).some((track) => own.has(track)));
    return { ...area, tracks, blocks };
  }, [area, tracks, rows.blocks]);
}

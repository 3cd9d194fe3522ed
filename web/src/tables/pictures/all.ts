import type { ComponentType } from "preact";
import { OpGraph } from "../graph/OpGraph";
import { CollectiveBars, LatencyBars, MemoryBars } from "./bars";
import { FlameGraph } from "./FlameGraph";
import { HloText } from "./HloText";
import type { PictureProps } from "./Picture";
import { Roofline } from "./Roofline";
import { AllocatorMemory, ProgramMemory, RequestLatencies } from "./series";

/** By the name of the table that each is drawn above. A table needs none. */
export const PICTURES: Record<string, ComponentType<PictureProps>> = {
  layers: FlameGraph,
  collectives: CollectiveBars,
  roofline: Roofline,
  hlo: HloText,
  neighbours: OpGraph,
  buffers: ProgramMemory,
  program_memory: ProgramMemory,
  memory_use: MemoryBars,
  memory: AllocatorMemory,
  requests: RequestLatencies,
  request_latency: LatencyBars,
};

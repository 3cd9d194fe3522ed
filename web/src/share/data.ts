// What src/server/page writes into the page. Most of it has the form of the routes' replies.
import type { Heat, StepSeries } from "../api/overview";
import type { Row } from "../api/tableData";
import type { Slices, TimeRange } from "../api/timeline";
import type { Report } from "../api/types";
import type { GivenWork } from "../overview/Hardware";

export interface PageData {
  /** Null if the profiles do not record it. */
  captured: string | null;
  modified: string;
  /** Such as "Steps 7 to 9", if the figures are about only some. */
  chosen_steps: string | null;
  given: GivenWork;
  report: Report;
  /** Beside the report's findings. */
  examples: (Example | null)[];
  layers: Layers;
  steps: StepSeries | null;
  /** A map for each measure, and the name for each index of a host in them. */
  heat: { maps: Heat[]; hosts: [index: number, name: string][] } | null;
  /** What was cut to fit. */
  notes: string[];
}

/** The longest rows of the table `layers`, in its order. */
export interface Layers {
  rows: Row[];
  notes: string[];
}

/** The timeline around a finding's example, drawn `width` pixels wide. */
export interface Example {
  range: TimeRange;
  width: number;
  hosts: ExampleHost[];
  slices: Slices;
}

export interface ExampleHost {
  name: string;
  /** The finding names it. */
  concerned: boolean;
  tracks: ExampleTrack[];
  tracks_left_out: number;
}

export interface ExampleTrack {
  name: string;
  plane: string | null;
  /** It runs the steps, or has the finding's cause. */
  central: boolean;
  /** It has fewer `rows` if its stack is deep. */
  lanes: number;
  rows: number;
  /** Indexes into the slices' rows: of its first, and of all its lanes laid over each other. */
  first_row: number;
  folded_row: number;
}

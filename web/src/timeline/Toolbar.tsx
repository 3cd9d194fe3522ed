import type { TimeRange } from "../api/types";
import { formatNs } from "../ui/format";
import { Legend } from "../ui/Swatch";
import type { Commands } from "./keys";
import { spanOf } from "./range";
import { LEVELS, type Level } from "./view";

const LEVEL_NAMES: Record<Level, [name: string, description: string]> = {
  hosts: ["Hosts", "One row for each host"],
  threads: ["Threads", "Devices and the main thread in full, and a row for each other thread pool"],
  lanes: ["All lanes", "Unfold everything"],
};

interface Props {
  range: TimeRange;
  level: Level;
  onLevel(level: Level): void;
  commands: Commands;
}

export function Toolbar({ range, level, onLevel, commands }: Props) {
  return (
    <div class="toolbar">
      <span class="joined">
        {LEVELS.map((choice) => (
          <button
            key={choice}
            type="button"
            title={LEVEL_NAMES[choice][1]}
            aria-pressed={choice === level}
            onClick={() => onLevel(choice)}
          >
            {LEVEL_NAMES[choice][0]}
          </button>
        ))}
      </span>
      <Legend
        categories={[
          "step",
          "input",
          "compute",
          "collective",
          "transfer",
          "copy",
          "compile",
          "other",
        ]}
      />
      <span class="span-shown muted">{formatNs(spanOf(range))} shown</span>
      <span class="joined">
        <button
          type="button"
          aria-label="Zoom out"
          title="Zoom out (S)"
          onClick={() => commands.zoom(2)}
        >
          −
        </button>
        <button
          type="button"
          aria-label="Zoom in"
          title="Zoom in (W)"
          onClick={() => commands.zoom(0.5)}
        >
          +
        </button>
        <button type="button" title="Show the whole session (0)" onClick={commands.showAll}>
          Fit
        </button>
      </span>
      <button type="button" title="Keys and gestures (?)" onClick={commands.showHelp}>
        Keys
      </button>
    </div>
  );
}

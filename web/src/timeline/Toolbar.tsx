import { apiUrl } from "../api/client";
import { FilterBox } from "../ui/FilterBox";
import { formatCount, formatNs } from "../ui/format";
import { Legend } from "../ui/Swatch";
import { saveUrl } from "../ui/table/download";
import type { Commands } from "./keys";
import { spanOf } from "./range";
import type { Navigator } from "./useNavigator";
import type { Search } from "./useSearch";
import { LEVELS, type Level } from "./view";

const LEVEL_NAMES: Record<Level, [name: string, description: string]> = {
  hosts: ["Hosts", "One row for each host"],
  threads: ["Threads", "Devices and the main thread in full, and a row for each other thread pool"],
  lanes: ["All lanes", "Unfold everything"],
};

interface Props {
  session: string;
  navigator: Navigator;
  level: Level;
  search: Search;
  matchNumber: number | null;
  commands: Commands;
}

export function Toolbar({ session, navigator, level, search, matchNumber, commands }: Props) {
  const { view, range, update } = navigator;

  function onKeyDown(event: KeyboardEvent) {
    const box = (event.target as Element).closest(".timeline-search, .timeline-filter");
    if (!(event.target instanceof HTMLInputElement) || !box) return;
    if (event.key === "Enter" && box.matches(".timeline-search")) {
      commands.goToMatch(event.shiftKey ? "previous" : "next");
    } else if (event.key === "Enter" || event.key === "Escape") {
      // The text stays, and the keys work on the tracks again.
      event.preventDefault();
      document.querySelector<HTMLElement>(".tracks")?.focus();
    }
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it hears the keys of its boxes
    <div class="toolbar" onKeyDown={onKeyDown}>
      <span class="timeline-filter" title="Words in the name of a host, a plane or a track (T)">
        <FilterBox
          label="Filter tracks"
          value={view.filter}
          onChange={(filter) => update({ filter })}
        />
      </span>
      <span class="joined">
        {LEVELS.map((choice) => (
          <button
            key={choice}
            type="button"
            title={LEVEL_NAMES[choice][1]}
            aria-pressed={choice === level}
            onClick={() => update({ level: choice, toggled: [] })}
          >
            {LEVEL_NAMES[choice][0]}
          </button>
        ))}
      </span>
      <span class="joined">
        <button
          type="button"
          title="Draw the chain of work that sets the length of the steps"
          aria-pressed={view.path}
          onClick={() => update({ path: !view.path })}
        >
          Critical path
        </button>
      </span>
      <span class="timeline-search" title="Part of a name, or a whole name in double quotes (/)">
        <FilterBox
          label="Search events"
          value={view.search}
          onChange={(text) => update({ search: text, find: false })}
        />
        {search.marked && (
          <span class="joined">
            <Tool
              label="Previous match"
              hint="Shift N"
              onClick={() => commands.goToMatch("previous")}
            >
              ‹
            </Tool>
            <Tool label="Next match" hint="N" onClick={() => commands.goToMatch("next")}>
              ›
            </Tool>
          </span>
        )}
        <output class="muted" aria-label="Matches">
          {view.search && describe(search, matchNumber)}
        </output>
      </span>
      <div class="toolbar-rest">
        {!view.search && (
          <Legend
            categories={["step", "input", "compute", "collective", "copy", "transfer", "compile"]}
          />
        )}
        <span class="span-shown muted">{formatNs(spanOf(range))} shown</span>
        <span class="joined">
          <Tool label="Zoom out" hint="S" onClick={() => commands.zoom(2)}>
            −
          </Tool>
          <Tool label="Zoom in" hint="W" onClick={() => commands.zoom(0.5)}>
            +
          </Tool>
          <Tool label="Fit the whole session" hint="0" onClick={commands.showAll}>
            Fit
          </Tool>
        </span>
        <button
          type="button"
          title="Download the time shown, for Perfetto"
          onClick={() => saveUrl(apiUrl("export", { session, ...range }), "")}
        >
          Export
        </button>
        <Tool label="Keys and gestures" hint="?" onClick={commands.showHelp}>
          Keys
        </Tool>
      </div>
    </div>
  );
}

function describe({ summary, pending, error }: Search, number: number | null): string {
  if (error && !error.outdated) return "Not searched";
  if (pending || !summary) return "Searching…";
  if (summary.count === 0) return "No match";
  const count = `${formatCount(summary.count)} ${summary.count === 1 ? "match" : "matches"}`;
  return number === null ? count : `${formatCount(number)} of ${count}`;
}

function Tool(props: { label: string; hint: string; onClick(): void; children: string }) {
  const { label, hint, onClick, children } = props;
  return (
    <button type="button" aria-label={label} title={`${label} (${hint})`} onClick={onClick}>
      {children}
    </button>
  );
}

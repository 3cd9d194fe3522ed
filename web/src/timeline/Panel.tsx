import type { ComponentChildren, RefObject } from "preact";
import type { Commands } from "./keys";
import type { Navigator } from "./useNavigator";

/** The panel is not rendered for each frame, so it is given a reference to the latest commands. */
export interface PanelProps {
  navigator: Navigator;
  commands: RefObject<Commands>;
}

interface Props extends PanelProps {
  label: string;
  title: string;
  /** Follows the title. */
  aside?: ComponentChildren;
  /** Whether there is something to zoom to and to mark. */
  hasExtent: boolean;
  children: ComponentChildren;
}

export function Panel({ label, title, aside, hasExtent, navigator, commands, children }: Props) {
  const { tallPanel } = navigator.view;
  const button = (text: string, hint: string, run: (commands: Commands) => void) => (
    <button type="button" title={hint} onClick={() => commands.current && run(commands.current)}>
      {text}
    </button>
  );
  return (
    <section class={tallPanel ? "details tall" : "details"} aria-label={label}>
      <header>
        <h2 class="clipped" title={title}>
          {title}
        </h2>
        {aside}
        <span class="joined">
          {hasExtent && button("Zoom to it", "Zoom to it (F)", (c) => c.focusSelection())}
          {hasExtent && button("Mark", "Mark it, or remove its mark (M)", (c) => c.mark())}
          {button(tallPanel ? "Shorter" : "Taller", "Resize this panel (Q)", (c) =>
            c.resizePanel(),
          )}
          {button("Close", "Clear the selection (Esc)", (c) => c.clear())}
        </span>
      </header>
      {children}
    </section>
  );
}

/** How many rows of a table fit the panel, whose height is in timeline-panel.css. */
export function tableRowsIn({ view }: Navigator): number {
  const height = view.tallPanel ? 0.6 * innerHeight : Math.max(230, 0.28 * innerHeight);
  return Math.max(3, Math.floor((height - 112) / 24));
}

// Scrolls a view back to where it was left. The browser cannot, as the content comes later.
import { awaitedSessions } from "../api/client";

/** Left and top, by a selector of what scrolls. */
export type ScrollPositions = Record<string, [left: number, top: number]>;

const PAGE = ":root";
const USER_INPUTS = ["wheel", "pointerdown", "keydown", "touchstart"];
/** A view counts as complete once it has asked for nothing in this many frames. */
const QUIET_FRAMES = 30;

let positions: ScrollPositions = {};
let restoring: AbortController | null = null;

/** Finds the same element in the view's next drawing. */
function selectorOf(target: EventTarget | null): string | null {
  if (!(target instanceof Element)) return PAGE;
  const [name, label] = [target.classList[0], target.getAttribute("aria-label")];
  if (!name) return null;
  return `.${CSS.escape(name)}${label === null ? "" : `[aria-label="${CSS.escape(label)}"]`}`;
}

function record({ target }: Event): void {
  const selector = selectorOf(target);
  const element = target instanceof Element ? target : document.documentElement;
  if (!selector || restoring || !element.isConnected) return;
  positions[selector] = [element.scrollLeft, element.scrollTop];
}

export function startRecordingScroll(): void {
  history.scrollRestoration = "manual";
  addEventListener("scroll", record, { capture: true, passive: true });
}

export function scrollPositions(): ScrollPositions {
  return { ...positions };
}

/** Holds those positions until the view is complete or the user acts. Null starts at the top. */
export function restoreScroll(wanted: ScrollPositions | null): void {
  restoring?.abort();
  restoring = null;
  positions = { ...wanted };
  if (!wanted) {
    scrollTo(0, 0);
    return;
  }
  const own = new AbortController();
  restoring = own;
  const stop = () => {
    own.abort();
    restoring = null;
  };
  for (const input of USER_INPUTS) {
    addEventListener(input, stop, { capture: true, passive: true, signal: own.signal });
  }
  let quiet = 0;
  const hold = () => {
    if (own.signal.aborted) return;
    for (const [selector, [left, top]] of Object.entries({ [PAGE]: [0, 0], ...wanted })) {
      document.querySelector(selector)?.scrollTo({ left, top });
    }
    const isLoading =
      awaitedSessions(0).length > 0 || document.querySelector(".loading, [aria-busy=true]");
    quiet = isLoading ? 0 : quiet + 1;
    if (quiet < QUIET_FRAMES) requestAnimationFrame(hold);
    else stop();
  };
  requestAnimationFrame(hold);
}

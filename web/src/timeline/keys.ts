// The keyboard's commands, declared once for the handler and the help.

import { useEffect, useRef } from "preact/hooks";
import type { Neighbour, TimeRange } from "../api/timeline";

export interface Commands {
  /** About the pointer. A factor below 1 zooms in. */
  zoom(factor: number): void;
  pan(screens: number): void;
  showAll(): void;
  focusSelection(): void;
  /** The selection, or failing that the search. */
  clear(): void;
  goToNeighbour(which: Neighbour): void;
  follow(direction: "causes" | "effects"): void;
  mark(): void;
  clearMarks(): void;
  pinSelection(): void;
  /** The matches of `host` come first. */
  goToMatch(direction: "next" | "previous", host?: string | null): void;
  /** Selects what a row shows there, unless the files are no longer of that `version`. */
  pick(row: string, range: TimeRange, version: string): void;
  focusBox(box: "search" | "filter"): void;
  resizePanel(): void;
  showHelp(): void;
}

export interface Binding {
  label: string;
  action: string;
}

/** Acts for as long as it is held. Bound to the key's position, whatever the keyboard layout. */
interface HeldKey extends Binding {
  code: string;
  move(commands: Commands, seconds: number): void;
}

interface PressedKey extends Binding {
  /** As `nameOf` gives them. */
  keys: string[];
  /** It acts again and again while it is held. */
  repeats?: boolean;
  run(commands: Commands): void;
}

const ZOOM_PER_SECOND = 30;
const SCREENS_PER_SECOND = 1.2;
/** How far a key moves at once, so that the briefest tap does something. */
const TAP_SECONDS = 0.06;

const HELD_KEYS: HeldKey[] = [
  { label: "W", code: "KeyW", action: "Zoom in", move: (c, s) => c.zoom(ZOOM_PER_SECOND ** -s) },
  { label: "S", code: "KeyS", action: "Zoom out", move: (c, s) => c.zoom(ZOOM_PER_SECOND ** s) },
  { label: "A", code: "KeyA", action: "Pan left", move: (c, s) => c.pan(-SCREENS_PER_SECOND * s) },
  { label: "D", code: "KeyD", action: "Pan right", move: (c, s) => c.pan(SCREENS_PER_SECOND * s) },
];

function key(label: string, keys: string[], action: string, run: PressedKey["run"]): PressedKey {
  return { label, keys, action, run };
}

function step(label: string, keys: string[], action: string, to: Neighbour): PressedKey {
  return { ...key(label, keys, action, (c) => c.goToNeighbour(to)), repeats: true };
}

const PRESSED_KEYS = {
  Move: [
    key("0", ["0"], "Show the whole session", (c) => c.showAll()),
    key("F", ["f"], "Zoom to the selection", (c) => c.focusSelection()),
  ],
  Select: [
    step(". or →", [".", "ArrowRight"], "Next event in the lane", "next"),
    step(", or ←", [",", "ArrowLeft"], "Previous event in the lane", "previous"),
    step(">", [">", "Shift+ArrowRight"], "Next event at any depth", "next_in_track"),
    step("<", ["<", "Shift+ArrowLeft"], "Previous event at any depth", "previous_in_track"),
    key("]", ["]"], "Follow the flow to what it launched", (c) => c.follow("effects")),
    key("[", ["["], "Follow the flow back to its launch", (c) => c.follow("causes")),
    key("Esc", ["Escape"], "Clear the selection, then the search", (c) => c.clear()),
  ],
  Find: [
    key("/", ["/"], "Search for events by name", (c) => c.focusBox("search")),
    key("N", ["n"], "Next match (Enter in the box)", (c) => c.goToMatch("next")),
    key("Shift N", ["Shift+n"], "Previous match", (c) => c.goToMatch("previous")),
    key("T", ["t"], "Filter the tracks", (c) => c.focusBox("filter")),
  ],
  Arrange: [
    key("M", ["m"], "Mark the selection or the pointer", (c) => c.mark()),
    key("Shift M", ["Shift+m", "Delete"], "Remove all marks", (c) => c.clearMarks()),
    key("P", ["p"], "Pin the selected event's track", (c) => c.pinSelection()),
    key("Q", ["q"], "Make the panel taller or shorter", (c) => c.resizePanel()),
    key("?", ["?"], "Show this help", (c) => c.showHelp()),
  ],
};

export const KEY_BINDINGS: Record<string, Binding[]> = {
  ...PRESSED_KEYS,
  Move: [...HELD_KEYS, ...PRESSED_KEYS.Move],
};

/** Shift is part of the name unless it chose the character, which depends on the layout. */
function nameOf({ key, shiftKey }: KeyboardEvent): string {
  const name = key.length === 1 ? key.toLowerCase() : key;
  return shiftKey && /^[a-z]/i.test(key) ? `Shift+${name}` : name;
}

/** Whether the key belongs to the browser, or to a part of the page that takes keys itself. */
function isTaken(event: KeyboardEvent): boolean {
  const target = event.target instanceof Element ? event.target : null;
  // Many layouts need AltGr, or Option, for brackets.
  const typesBracket = event.altKey && /^[[\]]$/.test(event.key);
  const modified = (event.ctrlKey || event.metaKey || event.altKey) && !typesBracket;
  const inTable = target?.closest(".data-table") && event.key.length > 1;
  return Boolean(modified || inTable || target?.closest("input, select, dialog"));
}

export function useKeys(commands: Commands): void {
  const latest = useRef(commands);
  latest.current = commands;

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const held = new Map<string, HeldKey>();
    let frame = 0;

    function moveWhileHeld(since: number) {
      frame = requestAnimationFrame(() => {
        const now = performance.now();
        // After a stall, a jump would lose the user's place.
        const seconds = Math.min((now - since) / 1000, TAP_SECONDS);
        for (const key of held.values()) key.move(latest.current, seconds);
        if (held.size > 0) moveWhileHeld(now);
      });
    }

    function onKeyDown(event: KeyboardEvent) {
      if (isTaken(event)) return;
      const pressed = Object.values(PRESSED_KEYS)
        .flat()
        .find(({ keys }) => keys.includes(nameOf(event)));
      const holdable = HELD_KEYS.find(({ code }) => code === event.code);
      if (holdable || pressed) event.preventDefault();
      if (holdable && !event.repeat) {
        holdable.move(latest.current, TAP_SECONDS);
        held.set(event.code, holdable);
        cancelAnimationFrame(frame);
        moveWhileHeld(performance.now());
      } else if (!holdable && pressed && (pressed.repeats || !event.repeat)) {
        pressed.run(latest.current);
      }
    }

    addEventListener("keydown", onKeyDown, { signal });
    addEventListener("keyup", (event) => held.delete(event.code), { signal });
    addEventListener("blur", () => held.clear(), { signal });
    return () => {
      controller.abort();
      cancelAnimationFrame(frame);
    };
  }, []);
}

// The keyboard's commands, declared once for the handler and the help.

import { useEffect, useRef } from "preact/hooks";

export interface Commands {
  /** About the pointer. A factor below 1 zooms in. */
  zoom(factor: number): void;
  pan(screens: number): void;
  showAll(): void;
  focusSelection(): void;
  clearSelection(): void;
  showHelp(): void;
}

interface Binding {
  label: string;
  action: string;
}

/** Acts for as long as it is held. Bound to the key's position, whatever the keyboard layout. */
interface HeldKey extends Binding {
  code: string;
  move(commands: Commands, seconds: number): void;
}

interface PressedKey extends Binding {
  key: string;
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

const PRESSED_KEYS: PressedKey[] = [
  { label: "0", key: "0", action: "Show the whole session", run: (c) => c.showAll() },
  { label: "F", key: "f", action: "Zoom to the selected event", run: (c) => c.focusSelection() },
  { label: "Esc", key: "escape", action: "Clear the selection", run: (c) => c.clearSelection() },
  { label: "?", key: "?", action: "Show this help", run: (c) => c.showHelp() },
];

export const KEY_BINDINGS: Binding[] = [...HELD_KEYS, ...PRESSED_KEYS];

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
      const elsewhere = event.target instanceof Element && event.target.closest("input, dialog");
      if (elsewhere || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
      const pressed = PRESSED_KEYS.find(({ key }) => key === event.key.toLowerCase());
      const holdable = HELD_KEYS.find(({ code }) => code === event.code);
      if (holdable) {
        holdable.move(latest.current, TAP_SECONDS);
        held.set(event.code, holdable);
        cancelAnimationFrame(frame);
        moveWhileHeld(performance.now());
      } else if (pressed) {
        pressed.run(latest.current);
      }
      if (holdable || pressed) event.preventDefault();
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

// The root's `data-theme` is always "light" or "dark", so a style sheet needs no media query.

import { useEffect, useState } from "preact/hooks";

export const THEME_CHOICES = ["system", "light", "dark"] as const;
export type ThemeChoice = (typeof THEME_CHOICES)[number];

const STORAGE_KEY = "fleetprof-theme";
const CHANGED = "themechange";
const SYSTEM_IS_DARK = "(prefers-color-scheme: dark)";

let choice: ThemeChoice = "system";

function apply(): void {
  const system = matchMedia(SYSTEM_IS_DARK).matches ? "dark" : "light";
  document.documentElement.setAttribute("data-theme", choice === "system" ? system : choice);
  dispatchEvent(new Event(CHANGED));
}

export function startTheme(): void {
  try {
    choice = THEME_CHOICES.find((name) => name === localStorage.getItem(STORAGE_KEY)) ?? "system";
  } catch {
    // The browser forbids storage.
  }
  matchMedia(SYSTEM_IS_DARK).addEventListener("change", apply);
  apply();
}

export function themeChoice(): ThemeChoice {
  return choice;
}

export function chooseTheme(next: ThemeChoice): void {
  choice = next;
  apply();
  try {
    localStorage.setItem(STORAGE_KEY, next);
  } catch {
    // The choice then lasts as long as the page.
  }
}

/** The theme in force. A canvas should read its colours again when this changes. */
export function useTheme(): "light" | "dark" {
  const read = () =>
    document.documentElement.getAttribute("data-theme") === "dark" ? "dark" : "light";
  const [theme, setTheme] = useState<"light" | "dark">(read);
  useEffect(() => {
    const follow = () => setTheme(read());
    follow();
    addEventListener(CHANGED, follow);
    return () => removeEventListener(CHANGED, follow);
  }, []);
  return theme;
}

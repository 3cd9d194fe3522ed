import { useState } from "preact/hooks";
import { chooseTheme, THEME_CHOICES, type ThemeChoice, themeChoice } from "./theme";

const ICONS: Record<ThemeChoice, string> = {
  system: "M2.5 3.5h11v7h-11zM8 10.5v3M5 13.5h6",
  light:
    "M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M8 1.5V3M8 13v1.5M1.5 8H3M13 8h1.5M3.4 3.4l1 1M11.6 11.6l1 1M3.4 12.6l1-1M11.6 4.4l1-1",
  dark: "M13.5 9.5A5.7 5.7 0 1 1 6.5 2.5a5 5 0 0 0 7 7z",
};

export function ThemeSwitch() {
  const [choice, setChoice] = useState(themeChoice);
  const next = THEME_CHOICES[(THEME_CHOICES.indexOf(choice) + 1) % THEME_CHOICES.length] ?? choice;
  const label = `Theme: ${choice}. Switch to ${next}`;
  const advance = () => {
    chooseTheme(next);
    setChoice(next);
  };
  return (
    <button type="button" class="theme-switch" aria-label={label} title={label} onClick={advance}>
      <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
        <path d={ICONS[choice]} />
      </svg>
    </button>
  );
}

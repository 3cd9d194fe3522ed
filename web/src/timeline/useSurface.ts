// What the canvas must know about the screen: its size, its pixel density and its colours.

import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { useTheme } from "../app/theme";

const COLOURS = [
  "page",
  "panel",
  "line",
  "line-strong",
  "text",
  "muted",
  "accent",
  "alert",
  "step",
  "compute",
  "collective",
  "input",
  "copy",
  "transfer",
  "compile",
  "other",
  "step-ink",
  "compute-ink",
  "collective-ink",
  "input-ink",
  "copy-ink",
  "transfer-ink",
  "compile-ink",
  "other-ink",
] as const;

export type Theme = Record<(typeof COLOURS)[number] | "font", string>;

export interface Surface {
  width: number;
  height: number;
  pixelRatio: number;
  theme: Theme;
}

function readTheme(): Theme {
  const style = getComputedStyle(document.documentElement);
  const entries = [...COLOURS, "font"].map((name) => [name, style.getPropertyValue(`--${name}`)]);
  return Object.fromEntries(entries);
}

function useMediaChange(query: string, onChange: () => void): void {
  useEffect(() => {
    const media = matchMedia(query);
    media.addEventListener("change", onChange);
    return () => media.removeEventListener("change", onChange);
  }, [query, onChange]);
}

/** The size is that of the element's inside, without its scroll bar. */
export function useSurface(element: RefObject<HTMLElement>): Surface {
  const [size, setSize] = useState({ width: 0, height: 0 });
  const theme = useMemo(readTheme, [useTheme()]);
  const [pixelRatio, setPixelRatio] = useState(devicePixelRatio);

  useMediaChange(`(resolution: ${pixelRatio}dppx)`, () => setPixelRatio(devicePixelRatio));
  useLayoutEffect(() => {
    const observed = element.current as HTMLElement;
    const observer = new ResizeObserver(() =>
      setSize({ width: observed.clientWidth, height: observed.clientHeight }),
    );
    observer.observe(observed);
    return () => observer.disconnect();
  }, [element]);

  return { ...size, pixelRatio, theme };
}

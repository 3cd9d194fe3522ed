// The vertical position in the rows that scroll.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Band, type Block, blocksBetween, heightOf } from "./layout";

/** Browsers cannot scroll a taller box, so beyond this a pixel of scrolling moves several. */
const TALLEST_BOX = 8_000_000;

interface Options {
  blocks: Block[];
  /** The height of the pane that shows them. */
  room: number;
  /** What is kept in sight when it changes, and when rows arrive above it. */
  focus: (Band & { name: string }) | null;
  /** Changes when rows arrive or go, but not when the user folds them. */
  outline: unknown;
}

export function useScroll(scroller: RefObject<HTMLElement>, options: Options) {
  const { blocks, room, focus, outline } = options;
  const [scrolled, setScrolled] = useState(0);
  const reach = Math.max(heightOf(blocks) - room, 0);
  const ratio = Math.max(reach / TALLEST_BOX, 1);
  const top = Math.min(scrolled, reach);
  const last = useRef({ blocks, room, focus: null as Options["focus"], outline, top });

  function scrollTo(wanted: number): number {
    const reached = Math.max(0, Math.min(Math.round(wanted), reach));
    if (scroller.current) scroller.current.scrollTop = reached / ratio;
    setScrolled(reached);
    return reached;
  }

  useLayoutEffect(() => {
    if (room <= 0) return;
    const old = last.current;
    let wanted = top;
    if (old.blocks !== blocks && old.top > 0) {
      const [anchor] = blocksBetween(old.blocks, old.top, old.top + 1);
      const moved = anchor && blocks.find(({ key }) => key === anchor.key);
      if (moved) wanted = moved.top + Math.min(old.top - anchor.top, moved.height - 1);
    }
    const wasSeen = old.focus && old.focus.top >= old.top && old.focus.top < old.top + old.room;
    const disturbed = wasSeen && (old.outline !== outline || old.room !== room);
    if (focus && (disturbed || focus.name !== old.focus?.name)) {
      wanted = revealing(focus, wanted, room);
    }
    last.current = { blocks, room, focus, outline, top: wanted === top ? top : scrollTo(wanted) };
  });

  function onScroll() {
    const position = (scroller.current?.scrollTop ?? 0) * ratio;
    // Its own scrolling comes back rounded.
    setScrolled((old) => (Math.abs(position - old) < ratio ? old : Math.round(position)));
  }

  return { top, overflow: reach / ratio, onScroll, by: (pixels: number) => scrollTo(top + pixels) };
}

/** A row that is far away comes to the upper third, so that the rows above it stay in sight. */
function revealing({ top, height }: Band, from: number, room: number): number {
  const nearest = Math.min(Math.max(from, top + height - room), top);
  return Math.abs(nearest - from) > room / 2 ? top - room / 3 : nearest;
}

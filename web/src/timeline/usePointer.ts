import { useRef } from "preact/hooks";
import type { Binding } from "./keys";

/** A press that moves less than this is a click. */
const DRAG_THRESHOLD = 4;
const WHEEL_LINE_PIXELS = 16;
/** A pinch sends many small deltas and a wheel a few large ones; this evens them out. */
const MOST_ZOOM_PIXELS = 40;

export interface Point {
  x: number;
  y: number;
}

/** Points are in the element's own pixels. */
export interface Gestures {
  hover(point: Point | null): void;
  click(point: Point): void;
  /** `done` once the button is released. */
  select(from: Point, to: Point, done: boolean): void;
  /** Moves the view right and down by so many pixels. */
  move(dx: number, dy: number): void;
  zoom(factor: number, point: Point): void;
}

export const POINTER_BINDINGS: Binding[] = [
  { label: "Click", action: "Show an event's details" },
  { label: "Drag", action: "Select an area for its totals" },
  { label: "Shift drag", action: "Pan and scroll" },
  { label: "Ctrl/⌘ wheel", action: "Zoom about the pointer" },
  { label: "Shift wheel", action: "Pan" },
];

interface Press {
  first: Point;
  last: Point;
  pans: boolean;
  dragging: boolean;
}

const pointOf = (event: MouseEvent): Point => ({ x: event.offsetX, y: event.offsetY });

/** Event handlers for an element, which turn presses, moves and the wheel into gestures. */
export function usePointer(gestures: Gestures) {
  const press = useRef<Press | null>(null);

  function release(clicks: boolean) {
    const ended = press.current;
    press.current = null;
    if (ended?.dragging && !ended.pans) gestures.select(ended.first, ended.last, true);
    if (ended && !ended.dragging && clicks) gestures.click(ended.first);
  }

  return {
    onPointerDown(event: PointerEvent) {
      if (event.button > 1) return;
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
      const pans = event.shiftKey || event.button === 1 || event.pointerType === "touch";
      press.current = { first: pointOf(event), last: pointOf(event), pans, dragging: false };
    },
    onPointerMove(event: PointerEvent) {
      const point = pointOf(event);
      if (!press.current) return gestures.hover(point);
      const { first, last, pans, dragging } = press.current;
      const [dx, dy] = [last.x - point.x, last.y - point.y];
      if (!dragging && Math.hypot(dx, dy) < DRAG_THRESHOLD) return;
      press.current = { first, last: point, pans, dragging: true };
      gestures.hover(null);
      if (pans) gestures.move(dx, dy);
      else gestures.select(first, point, false);
    },
    onPointerUp: () => release(true),
    onPointerCancel: () => release(false),
    onPointerLeave() {
      gestures.hover(null);
    },
    onWheel(event: WheelEvent) {
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PIXELS;
      const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
      if (event.ctrlKey || event.metaKey) {
        const pixels = Math.sign(dy) * Math.min(Math.abs(dy), MOST_ZOOM_PIXELS);
        gestures.zoom(Math.exp(pixels / 100), pointOf(event));
      } else if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) {
        gestures.move(dx || dy, 0);
      } else {
        return;
      }
      event.preventDefault();
    },
  };
}

import { useRef } from "preact/hooks";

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
  /** Moves the view right and down by so many pixels. */
  move(dx: number, dy: number): void;
  zoom(factor: number, point: Point): void;
}

export const POINTER_BINDINGS = [
  { label: "Ctrl/⌘ wheel", action: "Zoom about the pointer" },
  { label: "Shift wheel", action: "Pan" },
  { label: "Drag", action: "Pan and scroll" },
  { label: "Click", action: "Show an event's details" },
];

const pointOf = (event: MouseEvent): Point => ({ x: event.offsetX, y: event.offsetY });

/** Event handlers for an element, which turn presses, moves and the wheel into gestures. */
export function usePointer(gestures: Gestures) {
  const press = useRef<{ last: Point; dragging: boolean } | null>(null);

  return {
    onPointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
      press.current = { last: pointOf(event), dragging: false };
    },
    onPointerMove(event: PointerEvent) {
      const point = pointOf(event);
      if (!press.current) return gestures.hover(point);
      const { last, dragging } = press.current;
      const [dx, dy] = [last.x - point.x, last.y - point.y];
      if (!dragging && Math.hypot(dx, dy) < DRAG_THRESHOLD) return;
      press.current = { last: point, dragging: true };
      gestures.hover(null);
      gestures.move(dx, dy);
    },
    onPointerUp() {
      if (press.current && !press.current.dragging) gestures.click(press.current.last);
      press.current = null;
    },
    onPointerCancel() {
      press.current = null;
    },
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

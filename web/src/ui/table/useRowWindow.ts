import { useLayoutEffect, useRef, useState } from "preact/hooks";

const ROW_HEIGHT = 24;
// Browsers cap an element's height. Beyond this a pixel of scrolling stands for more.
const LONGEST_SCROLL = 8_000_000;
const AROUND_TABLE = 230;
const FEWEST_ROWS = 8;

function rowsOnScreen(): number {
  return Math.max(FEWEST_ROWS, Math.floor((innerHeight - AROUND_TABLE) / ROW_HEIGHT));
}

/** Which of `count` rows of one height a scrolling element shows, under a heading row. */
export function useRowWindow(count: number, mostRows?: number) {
  const ref = useRef<HTMLDivElement>(null);
  const [box, setBox] = useState({ width: 0, scrollbar: 0, screenRows: rowsOnScreen() });
  const [top, setTop] = useState(0);

  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return undefined;
    const measure = () =>
      setBox({
        width: element.clientWidth,
        scrollbar: element.offsetHeight - element.clientHeight,
        screenRows: rowsOnScreen(),
      });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    addEventListener("resize", measure);
    measure();
    return () => {
      observer.disconnect();
      removeEventListener("resize", measure);
    };
  }, []);

  const shown = Math.min(count, mostRows ?? box.screenRows);
  const hidden = count - shown;
  const travel = Math.min(hidden * ROW_HEIGHT, LONGEST_SCROLL);
  const pixelsPerRow = hidden > 0 ? travel / hidden : ROW_HEIGHT;
  const first = Math.min(top, hidden);

  const moveTo = (row: number) => {
    const wanted = Math.max(0, Math.min(row, hidden));
    setTop(wanted);
    if (ref.current) ref.current.scrollTop = wanted * pixelsPerRow;
  };
  const onScroll = () => {
    const scrolled = ref.current?.scrollTop ?? 0;
    // The element rounds what `moveTo` gave it.
    setTop((old) =>
      Math.abs(scrolled - old * pixelsPerRow) <= 1 ? old : Math.round(scrolled / pixelsPerRow),
    );
  };
  const onWheel = (event: WheelEvent) => {
    const isSideways = event.shiftKey || Math.abs(event.deltaX) >= Math.abs(event.deltaY);
    if (pixelsPerRow === ROW_HEIGHT || event.ctrlKey || isSideways) return;
    event.preventDefault();
    moveTo(first + Math.sign(event.deltaY) * Math.ceil(Math.abs(event.deltaY) / ROW_HEIGHT));
  };
  const reveal = (row: number) => {
    if (row < first) moveTo(row);
    else if (row >= first + shown) moveTo(row - shown + 1);
  };

  const height = (shown + 1) * ROW_HEIGHT;
  return {
    first,
    shown,
    width: box.width,
    contentHeight: height + travel,
    scroller: { ref, onScroll, onWheel, style: { height: height + box.scrollbar } },
    moveTo,
    reveal,
  };
}

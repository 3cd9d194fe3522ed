// Graphviz places boxes and edges. It is told only numbers, so no name can be read as DOT or markup.

const PIXELS_PER_INCH = 72;

export interface Box {
  width: number;
  height: number;
}

export interface Layout extends Box {
  /** The top left corner of each box. */
  corners: { x: number; y: number }[];
  /** `d` is an SVG path, which ends where the arrow's head begins. */
  edges: { from: number; to: number; d: string }[];
}

export function toDot(boxes: Box[], edges: [from: number, to: number][]): string {
  const inches = (pixels: number) => (pixels / PIXELS_PER_INCH).toFixed(3);
  return [
    "digraph { nodesep=0.2; ranksep=0.38; nslimit=8",
    'node [shape=box, fixedsize=true, label=""]; edge [arrowsize=0.6]',
    ...boxes.map(
      ({ width, height }, id) => `${id} [width=${inches(width)}, height=${inches(height)}]`,
    ),
    ...edges.map(([from, to]) => `${from} -> ${to}`),
    "}",
  ].join("\n");
}

/** Reads Graphviz's "plain" format, in which y points up. */
export function parseLayout(plain: string): Layout {
  const layout: Layout = { width: 0, height: 0, corners: [], edges: [] };
  for (const line of plain.replaceAll("\\\n", "").split("\n")) {
    const [kind, ...words] = line.split(" ");
    const whole = (index: number) => Number(words[index]);
    const size = (index: number) => whole(index) * PIXELS_PER_INCH;
    if (kind === "graph") {
      Object.assign(layout, { width: size(1), height: size(2) });
    } else if (kind === "node") {
      layout.corners[whole(0)] = {
        x: size(1) - size(3) / 2,
        y: layout.height - size(2) - size(4) / 2,
      };
    } else if (kind === "edge") {
      const [first, ...rest] = Array.from(
        { length: whole(2) },
        (_, point) =>
          `${size(3 + 2 * point).toFixed(1)},${(layout.height - size(4 + 2 * point)).toFixed(1)}`,
      );
      layout.edges.push({ from: whole(0), to: whole(1), d: `M${first}C${rest.join(" ")}` });
    }
  }
  return layout;
}

// Kept between layouts, since starting Graphviz takes longer than most of them.
let idle: Worker | null = null;

export function layOut(dot: string, signal: AbortSignal): Promise<Layout> {
  const worker = idle ?? new Worker("graphviz.js", { type: "module" });
  idle = null;
  return new Promise((resolve, reject) => {
    const stop = () => worker.terminate();
    signal.addEventListener("abort", stop);
    worker.onerror = () => reject("Graphviz could not be loaded.");
    worker.onmessage = ({ data }: MessageEvent<{ plain?: string; error?: string }>) => {
      if (data.plain === undefined) return reject(`Graphviz failed: ${data.error}`);
      signal.removeEventListener("abort", stop);
      idle = worker;
      resolve(parseLayout(data.plain));
    };
    worker.postMessage(dot);
  });
}

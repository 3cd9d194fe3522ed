import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Row } from "../../api/tableData";
import { getTablePage } from "../../api/tables";
import { useResource } from "../../api/useResource";
import { countOf, formatCount } from "../../ui/format";
import { formatCell, textIn } from "../../ui/table/cells";
import { leadsOf } from "../leads";
import { Picture, type PictureProps } from "../pictures/Picture";
import { queryOf, type View } from "../view";
import { type Box, type Layout, layOut, toDot } from "./layout";

const MOST_NODES = 150;
const LONGEST_LINE = 36;
const CHARACTER_WIDTH = 6.65;
const LINE_HEIGHT = 15;
const PADDING = 12;

interface Node extends Box {
  row: Row;
  lines: string[];
}

function nodeOf(row: Row): Node {
  const lines = [`${row.op}`, `${row.opcode} ${row.shape}`];
  if (row.self_us !== null) {
    lines.push(
      `${formatCell(row.self_us, "microseconds")} in ${countOf(Number(row.count), "run")}`,
    );
  }
  const cut = lines.map((line) =>
    line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE - 1)}…` : line,
  );
  const width = 16 + CHARACTER_WIDTH * Math.max(...cut.map((line) => line.length));
  return { row, lines: cut, width, height: 10 + LINE_HEIGHT * cut.length };
}

function edgesOf(rows: Row[]): [number, number][] {
  const places = new Map(rows.map((row, index) => [row.op, index]));
  return rows.flatMap((row, to) =>
    [...new Set(textIn(row, "operands")?.split(", "))].flatMap((name): [number, number][] => {
      const from = places.get(name);
      return from === undefined ? [] : [[from, to]];
    }),
  );
}

export function OpGraph({ view }: PictureProps) {
  const resource = useResource(async (signal) => {
    const query = { ...queryOf(view), sort: "distance", limit: MOST_NODES };
    const { rows, total } = await getTablePage(query, signal);
    const nodes = rows.map(nodeOf);
    return { nodes, total, layout: await layOut(toDot(nodes, edgesOf(rows)), signal) };
  }, view.revision);
  const graph = resource.data;
  const fits = view.params.has("fit");
  const centre = graph?.nodes[0]?.row;

  const some =
    graph && graph.total > graph.nodes.length
      ? `The ${graph.nodes.length} nearest of ${formatCount(graph.total)} ops. `
      : "";
  const controls = centre && (
    <>
      {leadsOf(view, centre)
        .filter(({ label }) => label === "HLO" || label.startsWith("Events"))
        .map(({ label, href }) => (
          <a key={label} href={href}>
            {label}
          </a>
        ))}
      <button
        type="button"
        aria-pressed={fits}
        onClick={() => view.update({ fit: fits ? null : "1" })}
      >
        Fit
      </button>
    </>
  );
  return (
    <Picture
      title="Graph"
      resource={resource}
      remark={`${some}Data flows down, and stronger colour is more self time. Click an op to centre on it.`}
      controls={controls}
    >
      {graph ? (
        <Drawing view={view} nodes={graph.nodes} layout={graph.layout} fits={fits} />
      ) : (
        <div class="op-graph">
          {!resource.error && <p class="loading">Laying out the graph…</p>}
        </div>
      )}
    </Picture>
  );
}

interface DrawingProps {
  view: View;
  nodes: Node[];
  layout: Layout;
  fits: boolean;
}

function Drawing({ view, nodes, layout, fits }: DrawingProps) {
  const [pointed, setPointed] = useState(0);
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [element, corner, node] = [frame.current, layout.corners[0], nodes[0]];
    if (!element || !corner || !node) return;
    element.scrollLeft = PADDING + corner.x + (node.width - element.clientWidth) / 2;
    element.scrollTop = PADDING + corner.y + (node.height - element.clientHeight) / 2;
  }, [layout, fits]);

  const [width, height] = [layout.width + 2 * PADDING, layout.height + 2 * PADDING];
  const longest = Math.max(...nodes.map(({ row }) => Number(row.self_us))) || 1;
  return (
    <div class={fits ? "op-graph fitted" : "op-graph"} ref={frame}>
      <svg
        width={width}
        height={height}
        viewBox={`${-PADDING} ${-PADDING} ${width} ${height}`}
        aria-label="Ops, and what feeds each"
      >
        <marker
          id="arrow"
          markerUnits="userSpaceOnUse"
          markerWidth={7}
          markerHeight={6}
          refY={3}
          orient="auto"
        >
          <path d="M0,0L7,3L0,6z" />
        </marker>
        {layout.edges.map(({ from, to, d }, index) => (
          <path
            key={index}
            class={from === pointed || to === pointed ? "edge lit" : "edge"}
            d={d}
            marker-end="url(#arrow)"
          />
        ))}
        {nodes.map(({ row, lines, width, height }, index) => (
          <a
            key={index}
            class="graph-op"
            href={leadsOf(view, row).find(({ column }) => column === "op")?.href}
            aria-label={`${row.op}`}
            aria-current={index === 0 || undefined}
            onPointerEnter={() => setPointed(index)}
            onPointerLeave={() => setPointed(0)}
            onFocus={() => setPointed(index)}
          >
            <title>
              {[row.op, row.shape, row.framework_op, row.source].filter(Boolean).join("\n")}
            </title>
            <g transform={`translate(${layout.corners[index]?.x},${layout.corners[index]?.y})`}>
              <rect
                width={width}
                height={height}
                rx={4}
                style={{ "--heat": `${(60 * Number(row.self_us)) / longest}%` }}
              />
              {lines.map((line, place) => (
                <text key={place} x={8} y={1 + LINE_HEIGHT * (place + 1)}>
                  {line}
                </text>
              ))}
            </g>
          </a>
        ))}
      </svg>
    </div>
  );
}

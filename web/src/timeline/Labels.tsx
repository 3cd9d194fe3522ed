import { RULER_HEIGHT } from "./draw";
import { type Block, ROW_HEIGHT } from "./layout";

const INDENT = 10;

interface Props {
  blocks: Block[];
  scrollTop: number;
  /** The one to highlight. */
  host: string | null;
  onToggle(key: string): void;
}

export function Labels({ blocks, scrollTop, host, onToggle }: Props) {
  return (
    <>
      {blocks.map(({ node, depth, open, top, height }) => {
        // The name of a tall track stays in sight while any of its lanes does.
        const hidden = Math.max(0, Math.min(scrollTop - top, height - ROW_HEIGHT));
        const highlighted = node.kind === "host" && node.label === host;
        const common = {
          class: `track-label ${node.kind}${highlighted ? " highlighted" : ""}`,
          title: node.description,
          style: {
            top: RULER_HEIGHT + top - scrollTop + hidden,
            height: height - hidden,
            paddingLeft: 20 + depth * INDENT,
          },
        };
        const text = (
          <>
            <span class="clipped">{node.label}</span>
            {node.note && <small>{node.note}</small>}
          </>
        );
        return open === null ? (
          <div key={node.key} {...common}>
            {text}
          </div>
        ) : (
          <button
            key={node.key}
            type="button"
            aria-expanded={open}
            onClick={() => onToggle(node.key)}
            {...common}
          >
            {text}
          </button>
        );
      })}
    </>
  );
}

import { useShortHost } from "../ui/HostNames";
import { type Block, ROW_HEIGHT } from "./layout";
import { shortPlane } from "./nodes";
import type { Pane } from "./screen";

const INDENT = 10;

export interface LabelActions {
  toggle(key: string): void;
  /** Without it, no row can be pinned. */
  pin?(key: string): void;
}

interface Props {
  pane: Pane;
  /** The one to highlight. */
  host: string | null;
  pins: string[];
  actions: LabelActions;
}

export function Labels({ pane, host, pins, actions }: Props) {
  if (pane.blocks.length === 0) return null;
  return (
    <div
      class={pane.blocks[0]?.pinned ? "label-pane pinned" : "label-pane"}
      style={{ top: pane.top, height: pane.bottom - pane.top }}
    >
      {pane.blocks.map((block) => {
        const { node } = block;
        const top = block.top + pane.offset - pane.top;
        // The name of a tall track stays in sight while any of its lanes does.
        const hidden = Math.max(0, Math.min(-top, block.height - ROW_HEIGHT));
        const highlighted = node.kind === "host" && node.label === host;
        const kinds = [node.kind, node.track?.derived && "derived", highlighted && "highlighted"];
        const pinned = pins.includes(node.key);
        return (
          <div
            key={block.key}
            class={["track-label", ...kinds].filter(Boolean).join(" ")}
            style={{ top: top + hidden, height: block.height - hidden }}
          >
            <Name block={block} onToggle={() => actions.toggle(block.key)} />
            {actions.pin && node.kind !== "more" && (
              <button
                type="button"
                class="pin"
                aria-label={`Pin ${node.label}`}
                aria-pressed={pinned}
                title={pinned ? "Unpin" : "Pin to the top"}
                onClick={() => actions.pin?.(node.key)}
              />
            )}
          </div>
        );
      })}
    </div>
  );
}

function Name({ block, onToggle }: { block: Block; onToggle(): void }) {
  const { node, open, depth } = block;
  const short = useShortHost();
  // Away from its place, a row must say whose it is.
  const moved = block.pinned && depth === 0 && node.kind !== "host";
  const plane = shortPlane((node.track ?? node.counter)?.plane);
  const placeOn = (host: string) => [host, plane].filter(Boolean).join(" ");
  const busy = node.kind === "more" && open ? "working…" : "";
  const note = moved ? placeOn(short(block.host)) : busy || node.note;
  const common = {
    class: "track-name",
    title: moved ? `${placeOn(block.host)}: ${node.description}` : node.description,
    style: { paddingLeft: 20 + depth * INDENT },
  };
  const text = (
    <>
      <span class="clipped">{node.kind === "host" ? short(node.label) : node.label}</span>
      {note && <small class={moved ? "clipped" : undefined}>{note}</small>}
    </>
  );
  return open === null ? (
    <div {...common}>{text}</div>
  ) : (
    <button type="button" aria-expanded={open} onClick={onToggle} {...common}>
      {text}
    </button>
  );
}

import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Session } from "../api/types";
import { searchSessions, timeOf } from "../sessions/find";
import { countOf, formatCount, formatDateTime } from "../ui/format";

const MOST_LISTED = 200;
const MOVES: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };

// A choice starts the page afresh, and the picker that made it should keep the focus.
let lastUsed: string | null = null;

interface Props {
  label: string;
  sessions: Session[];
  value: string | null;
  hrefOf(name: string): string;
}

/** Typing searches, the arrows move, and only Enter or a click chooses. */
export function SessionPicker({ label, sessions, value, hrefOf }: Props) {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  const [typed, setTyped] = useState<string | null>(null);
  // By name, since a new session may arrive at the top of the open list.
  const [pointed, setPointed] = useState(value);
  const found = open ? searchSessions(sessions, typed ?? "") : [];
  const listed = found.slice(0, MOST_LISTED);
  const active = Math.max(
    listed.findIndex(({ name }) => name === pointed),
    0,
  );

  useLayoutEffect(() => {
    if (lastUsed !== label) return;
    lastUsed = null;
    input.current?.focus();
  }, []);
  // What is typed next replaces the name.
  useLayoutEffect(() => {
    if (typed === null && document.activeElement === input.current) input.current?.select();
  }, [typed, open]);
  useLayoutEffect(() => {
    list.current?.children[active]?.scrollIntoView({ block: "nearest" });
  }, [active, open]);

  function close() {
    setOpen(false);
    setTyped(null);
    setPointed(value);
  }

  function choose(session: Session | undefined) {
    if (!session) return;
    close();
    if (session.name === value) return;
    lastUsed = label;
    location.assign(hrefOf(session.name));
  }

  function onKeyDown(event: KeyboardEvent) {
    const move = MOVES[event.key];
    if (move && open) {
      setPointed(listed[Math.max(0, Math.min(active + move, listed.length - 1))]?.name ?? null);
    } else if (event.key === "Enter" && open) choose(listed[active]);
    else if (move || event.key === "Enter") setOpen(true);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  }

  return (
    <div class="session-picker">
      <label class="muted" for={id}>
        {label}
      </label>
      <input
        ref={input}
        id={id}
        role="combobox"
        aria-autocomplete="list"
        aria-expanded={open}
        aria-controls={`${id}-list`}
        aria-activedescendant={listed.length > 0 ? `${id}-${active}` : undefined}
        autocomplete="off"
        spellcheck={false}
        placeholder="Search by run, host or time"
        title={value ?? undefined}
        value={typed ?? value ?? ""}
        onInput={({ currentTarget }) => {
          setTyped(currentTarget.value);
          setPointed(null);
          setOpen(true);
        }}
        onClick={() => setOpen(true)}
        onBlur={close}
        onKeyDown={onKeyDown}
      />
      {open && (
        // A press must leave the focus in the box, or the list would close before the click.
        // biome-ignore lint/a11y/noStaticElementInteractions: it only prevents that
        <div class="session-choices" tabIndex={-1} onMouseDown={(event) => event.preventDefault()}>
          <div ref={list} id={`${id}-list`} role="listbox" aria-label="Sessions">
            {listed.map((session, index) => (
              // biome-ignore lint/a11y/useKeyWithClickEvents: the box takes the keys
              <div
                key={session.name}
                id={`${id}-${index}`}
                role="option"
                tabIndex={-1}
                aria-selected={index === active}
                onClick={() => choose(session)}
              >
                <span>{session.name}</span>
                <small class="muted">
                  {countOf(session.hosts.length, "host")} · {formatDateTime(timeOf(session))}
                </small>
              </div>
            ))}
          </div>
          <p class="muted" role="status">
            {found.length === 0 && "No session matches."}
            {found.length > MOST_LISTED &&
              `And ${formatCount(found.length - MOST_LISTED)} more: type to search.`}
          </p>
        </div>
      )}
    </div>
  );
}

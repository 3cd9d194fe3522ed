import { useEffect, useRef, useState } from "preact/hooks";
import { FilterBox } from "../ui/FilterBox";
import { matches } from "../ui/filter";
import { countOf, formatCount, someOf } from "../ui/format";
import { useShortHost } from "../ui/HostNames";

const MOST_LISTED = 200;
// The names travel in a URL, and servers and proxies limit its length.
const LONGEST_LIST = 6000;

interface Props {
  hosts: string[];
  /** Empty for all. */
  chosen: string[];
  onChoose(hosts: string[]): void;
}

export function HostPicker({ hosts, chosen, onChoose }: Props) {
  const [draft, setDraft] = useState<string[] | null>(null);
  const [filter, setFilter] = useState("");
  const short = useShortHost();
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const closeOutside = ({ target }: Event) =>
      box.current?.contains(target as Node) || setDraft(null);
    addEventListener("pointerdown", closeOutside);
    return () => removeEventListener("pointerdown", closeOutside);
  }, []);

  const close = () => {
    setDraft(null);
    box.current?.querySelector("button")?.focus();
  };
  const choose = (names: string[]) => {
    onChoose(names.length === hosts.length ? [] : names);
    close();
  };
  const found = hosts.filter((host) => matches(filter, [host]));
  const tooMany = !!draft && draft.length < hosts.length && draft.join("%2C").length > LONGEST_LIST;
  const several =
    chosen.length === 0 ? `All ${formatCount(hosts.length)}` : countOf(chosen.length, "host");
  return (
    <div class="host-picker" ref={box}>
      <span class="muted">Hosts</span>
      <button
        type="button"
        class="clipped"
        aria-label="Hosts"
        title={someOf(chosen)}
        aria-expanded={draft !== null}
        onClick={() => setDraft(draft ? null : chosen)}
        onKeyDown={({ key }) => key === "Escape" && close()}
      >
        {chosen.length === 1 ? short(chosen.join()) : several}
      </button>
      {draft && (
        <div
          role="dialog"
          aria-label="Choose hosts"
          onKeyDown={({ key }) => key === "Escape" && close()}
        >
          <FilterBox label="Find hosts" value={filter} onChange={setFilter} />
          <ul>
            {found.slice(0, MOST_LISTED).map((host) => (
              <li key={host}>
                <label title={host}>
                  <input
                    type="checkbox"
                    checked={draft.includes(host)}
                    onChange={({ currentTarget: { checked } }) =>
                      setDraft(checked ? [...draft, host] : draft.filter((each) => each !== host))
                    }
                  />
                  {short(host)}
                </label>
              </li>
            ))}
            {found.length > MOST_LISTED && (
              <li class="muted">
                And {formatCount(found.length - MOST_LISTED)} more: type a name.
              </li>
            )}
          </ul>
          {tooMany && <p role="alert">A link cannot hold so many names. Choose fewer, or all.</p>}
          <footer>
            <button type="button" onClick={() => choose([])}>
              All hosts
            </button>
            <button type="button" onClick={() => setDraft([...new Set([...draft, ...found])])}>
              Tick {formatCount(found.length)}
            </button>
            <button type="button" disabled={tooMany} onClick={() => choose(draft)}>
              Apply
            </button>
          </footer>
        </div>
      )}
    </div>
  );
}

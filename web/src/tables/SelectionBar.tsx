import { useEffect, useState } from "preact/hooks";
import { getTablePage } from "../api/tables";
import { useResource } from "../api/useResource";
import { Failure } from "../ui/Failure";
import { formatCell } from "../ui/table/cells";
import { HostPicker } from "./HostPicker";
import { programOf } from "./leads";
import { selectionParams, type TableSelection } from "./link";
import { onlyParams, queryOf, scopeOf, type View } from "./view";

const MOST_PROGRAMS = 1000;
const DEPTHS = ["1", "2", "3", "4", "6", "8"];

/** The choices that make the server work out other rows. */
export function SelectionBar({ view, hosts }: { view: View; hosts: string[] }) {
  const { table, selection, params, update } = view;
  const choose = (change: TableSelection) => {
    const kept = [...params].filter(([name]) =>
      ["name", "sort", "filter", "columns"].includes(name),
    );
    update(onlyParams(params, [...kept, ...selectionParams({ ...selection, ...change })]), "push");
  };
  const { hosts: chosen = [], depth = "3" } = selection;
  return (
    <div class="selection-bar">
      {(hosts.length > 1 || chosen.length > 0) && (
        <HostPicker hosts={hosts} chosen={chosen} onChoose={(names) => choose({ hosts: names })} />
      )}
      <Field
        label="Steps"
        hint="All, or 10-20"
        size={11}
        value={selection.steps}
        onEnter={(steps) => choose({ steps })}
      />
      {table.takes.includes("program") && (
        <ProgramPicker view={view} onChoose={(program) => choose({ program, op: "" })} />
      )}
      {table.takes.includes("op") && (
        <Field
          label="Op"
          hint="Such as fusion.12"
          size={22}
          value={selection.op}
          onEnter={(op) => choose({ op })}
        />
      )}
      {table.takes.includes("depth") && (
        <label>
          <span class="muted">Depth</span>
          <select value={depth} onChange={(event) => choose({ depth: event.currentTarget.value })}>
            {[...new Set([...DEPTHS, depth])].map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        </label>
      )}
    </div>
  );
}

interface FieldProps {
  label: string;
  hint: string;
  size: number;
  value?: string;
  onEnter(value: string): void;
}

/** Half a value would be an error, so it counts once it is entered. */
function Field({ label, hint, size, value = "", onEnter }: FieldProps) {
  const [draft, setDraft] = useState(value);
  useEffect(() => setDraft(value), [value]);
  return (
    <label>
      <span class="muted">{label}</span>
      <input
        value={draft}
        size={size}
        placeholder={hint}
        spellcheck={false}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onChange={(event) => onEnter(event.currentTarget.value.trim())}
      />
    </label>
  );
}

function ProgramPicker({ view, onChoose }: { view: View; onChoose(program: string): void }) {
  const { program = "", op } = view.selection;
  const usual = view.table.name === "memory_use" ? "The largest" : "The costliest";
  const scoped = { ...view, selection: scopeOf(view.selection) };
  const query = { ...queryOf(scoped, "programs"), filter: "hlo=stored", limit: MOST_PROGRAMS };
  const programs = useResource(
    (signal) => getTablePage(query, signal),
    JSON.stringify([query, view.revision]),
  );
  const options = (programs.data?.rows ?? []).map((row) => ({
    name: programOf(row) ?? "",
    share: row.share,
  }));
  if (program && !options.some(({ name }) => name === program)) {
    options.unshift({ name: program, share: null });
  }
  return (
    <label>
      <span class="muted">Program</span>
      <select value={program} onChange={(event) => onChoose(event.currentTarget.value)}>
        <option value="">{op ? "The one with the op" : usual}</option>
        {options.map(({ name, share }) => (
          <option key={name} value={name}>
            {share === null ? name : `${name} · ${formatCell(share, "share")}`}
          </option>
        ))}
      </select>
      <Failure what="The programs could not be listed." of={programs} />
    </label>
  );
}

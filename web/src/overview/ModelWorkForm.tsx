import { useState } from "preact/hooks";
import type { ModelWork } from "../api/client";

const FIELDS = [
  { name: "model_flops", label: "Model FLOPs a step", example: "1.2e15" },
  { name: "tokens", label: "Tokens a step", example: "4M" },
] as const;

interface Props {
  work: ModelWork;
  onChange(work: ModelWork): void;
}

export function ModelWorkForm({ work, onChange }: Props) {
  const [typed, setTyped] = useState(work);

  function submit(event: Event) {
    event.preventDefault();
    onChange({
      model_flops: typed.model_flops?.trim() ?? null,
      tokens: typed.tokens?.trim() ?? null,
    });
  }

  return (
    <form class="model-work aside" onSubmit={submit}>
      {FIELDS.map(({ name, label, example }) => (
        <label key={name} title="For one step of the whole job">
          {label}
          <input
            placeholder={`e.g. ${example}`}
            spellcheck={false}
            value={typed[name] ?? ""}
            onInput={({ currentTarget: { value } }) =>
              setTyped((old) => ({ ...old, [name]: value }))
            }
          />
        </label>
      ))}
      <button type="submit">Work out</button>
    </form>
  );
}

import type { Problem } from "../api/types";
import { useShortList } from "./useShortList";

export function Problems({ problems }: { problems: Problem[] }) {
  const errorsFirst = [...problems].sort(
    (a, b) => Number(b.severity === "error") - Number(a.severity === "error"),
  );
  const { shown, toggle } = useShortList(errorsFirst, 4, "problem");
  if (problems.length === 0) return null;
  return (
    <section class="problems" aria-label="Problems">
      <ul>
        {shown.map(({ file, severity, message }, index) => (
          <li key={index} class={severity}>
            <strong>{severity === "error" ? "Error" : "Warning"}</strong>
            <span>
              <code>{file}</code> {message}
            </span>
          </li>
        ))}
      </ul>
      {toggle}
    </section>
  );
}

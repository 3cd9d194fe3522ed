import type { Resource } from "../api/useResource";
import { sentence } from "../ui/format";

export function Failure({ resource: { error, reload } }: { resource: Resource<unknown> }) {
  if (!error) return null;
  const isMistake = error.status === 400 || error.status === 404;
  return (
    <p class="table-failure" role="alert">
      {sentence(error.message)}{" "}
      {isMistake ? (
        "Change the choices on this page."
      ) : (
        <button type="button" onClick={reload}>
          Try again
        </button>
      )}
    </p>
  );
}

import type { ApiError } from "../api/client";
import { sentence } from "./format";

interface Props {
  /** A sentence that says what is missing. */
  what: string;
  /** Nothing is shown without an error. */
  of: { error: ApiError | null; reload(): void };
}

/** A request that failed, with a way to repeat it unless the request itself was wrong. */
export function Failure({ what, of: { error, reload } }: Props) {
  if (!error) return null;
  return (
    <p class={error.disconnected ? "banner unanswered" : "banner"} role="alert">
      <strong>{what}</strong> {sentence(error.message)}{" "}
      {error.status !== 400 && (
        <button type="button" onClick={reload}>
          Try again
        </button>
      )}
    </p>
  );
}

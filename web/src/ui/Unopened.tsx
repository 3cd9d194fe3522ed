import type { ComponentChildren } from "preact";
import type { ApiError } from "../api/client";
import { hrefOf } from "../app/route";
import { sentence } from "./format";

interface Props {
  title: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}

/** A whole page that says why a session is not shown. */
export function NoSession({ title, action, children }: Props) {
  return (
    <main class="empty" role="alert">
      <h1>{title}</h1>
      <p>{children}</p>
      <div class="choices">
        {action}
        <a href={hrefOf("sessions")}>See which sessions there are</a>
      </div>
    </main>
  );
}

export function Unopened({ error, onRetry }: { error: ApiError; onRetry(): void }) {
  const retry = (
    <button type="button" onClick={onRetry}>
      Try again
    </button>
  );
  return (
    <NoSession title="This session could not be opened" action={retry}>
      {sentence(error.message)}
    </NoSession>
  );
}

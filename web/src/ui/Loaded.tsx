import type { ComponentChildren } from "preact";
import type { Resource } from "../api/useResource";
import { hrefOf } from "../app/route";
import { Loading } from "./Loading";

interface Props<T> {
  resource: Resource<T>;
  children(data: T): ComponentChildren;
}

/** Shows a session's data once it is there, and otherwise why it is not. */
export function Loaded<T>({ resource: { data, error, reload }, children }: Props<T>) {
  const retry = (
    <button type="button" onClick={reload}>
      Try again
    </button>
  );
  if (data === null) {
    if (!error) return <Loading>Reading the session…</Loading>;
    return (
      <main class="empty" role="alert">
        <h1>This session could not be opened</h1>
        <p>{error.message}</p>
        <div class="choices">
          {retry}
          <a href={hrefOf("sessions")}>See which sessions there are</a>
        </div>
      </main>
    );
  }
  return (
    <>
      {error && !error.unreachable && (
        <p class="banner" role="alert">
          <strong>What is shown is out of date.</strong> {error.message} {retry}
        </p>
      )}
      {children(data)}
    </>
  );
}

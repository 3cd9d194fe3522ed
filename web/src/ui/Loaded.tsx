import type { ComponentChildren } from "preact";
import type { Resource } from "../api/useResource";
import { Failure } from "./Failure";
import { Loading } from "./Loading";
import { Unopened } from "./Unopened";

interface Props<T> {
  resource: Resource<T>;
  children(data: T): ComponentChildren;
}

/** Shows a session's data once it is there, and otherwise why it is not. */
export function Loaded<T>({ resource, children }: Props<T>) {
  const { data, error, reload } = resource;
  if (data === null) {
    return error ? (
      <Unopened error={error} onRetry={reload} />
    ) : (
      <Loading>Reading the session…</Loading>
    );
  }
  return (
    <>
      <Failure what="What is shown may be out of date." of={resource} />
      {children(data)}
    </>
  );
}

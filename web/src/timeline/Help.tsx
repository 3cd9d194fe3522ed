import { useLayoutEffect, useRef } from "preact/hooks";
import { KEY_BINDINGS } from "./keys";
import { POINTER_BINDINGS } from "./usePointer";

export function Help({ onClose }: { onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} class="help" aria-label="Keys and gestures" onClose={onClose}>
      <form method="dialog">
        <h2>Keys and gestures</h2>
        <button type="submit">Close</button>
      </form>
      <div class="help-groups">
        {Object.entries({ ...KEY_BINDINGS, Pointer: POINTER_BINDINGS }).map(([title, bindings]) => (
          <section key={title}>
            <h3>{title}</h3>
            <dl class="pairs">
              {bindings.map(({ label, action }) => (
                <div key={label}>
                  <dt>
                    <kbd>{label}</kbd>
                  </dt>
                  <dd>{action}</dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
      <p class="muted">
        Click a name to fold or unfold it. A search finds any part of a name; put it in double
        quotes for whole names only.
      </p>
    </dialog>
  );
}

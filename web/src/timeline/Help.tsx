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
      <dl class="pairs">
        {[...KEY_BINDINGS, ...POINTER_BINDINGS].map(({ label, action }) => (
          <div key={label}>
            <dt>
              <kbd>{label}</kbd>
            </dt>
            <dd>{action}</dd>
          </div>
        ))}
      </dl>
      <p class="muted">
        Click a name to fold or unfold it. A folded row lays its lanes over each other, with
        collectives, input and compute in front.
      </p>
    </dialog>
  );
}

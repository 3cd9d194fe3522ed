const POLL_MS = 2000;

/**
 * Calls `poll` now, and again after each pause while the page is visible, until `signal` aborts.
 * A call waits for the one before, so a slow server still gets to answer. `poll` must not throw.
 */
export function pollWhileVisible(poll: () => Promise<void>, signal: AbortSignal): void {
  let timer = 0;
  let polling = false;

  async function run() {
    polling = true;
    await poll();
    polling = false;
    if (!signal.aborted) timer = setTimeout(runIfVisible, POLL_MS);
  }

  function runIfVisible() {
    clearTimeout(timer);
    if (!document.hidden && !polling) run();
  }

  document.addEventListener("visibilitychange", runIfVisible, { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
  run();
}

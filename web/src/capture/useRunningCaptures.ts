import { useCallback, useEffect, useState } from "preact/hooks";
import { getRunningCaptures } from "../api/capture";

const RETRY_MS = 2000;

export interface RunningCaptures {
  /** Those that were seen running, less the one on the page. One that ends stays until dismissed. */
  ids: string[];
  dismiss(id: string): void;
  /** Says that the page shows this one itself, until the returned function is called. */
  showOnPage(id: string): () => void;
}

/** Looks for running captures at each `visit` to a page, and when the user comes back to the tab. */
export function useRunningCaptures(canCapture: boolean, visit: number): RunningCaptures {
  const [ids, setIds] = useState<string[]>([]);
  const [onPage, setOnPage] = useState<string | null>(null);
  useEffect(() => {
    if (!canCapture) return;
    const controller = new AbortController();
    let timer = 0;
    const look = async () => {
      clearTimeout(timer);
      // The banner already tells of a server that does not answer.
      const found = await getRunningCaptures(controller.signal).catch(() => null);
      if (controller.signal.aborted) return;
      if (!found) timer = setTimeout(look, RETRY_MS);
      else if (found.length > 0) setIds((known) => [...new Set([...known, ...found])]);
    };
    look();
    addEventListener("focus", look, { signal: controller.signal });
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [canCapture, visit]);

  const dismiss = useCallback((id: string) => {
    setIds((known) => known.filter((each) => each !== id));
  }, []);
  const showOnPage = useCallback((id: string) => {
    setOnPage(id);
    return () => {
      setOnPage(null);
      // If it still runs, the next visit finds it again.
      dismiss(id);
    };
  }, []);
  return { ids: ids.filter((id) => id !== onPage), dismiss, showOnPage };
}

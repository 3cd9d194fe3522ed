import { useMemo, useRef, useState } from "preact/hooks";
import type { Query } from "../api/client";
import type { Row } from "../api/tableData";
import { getTablePage } from "../api/tables";
import { useResource } from "../api/useResource";
import { widestRows } from "../ui/table/widths";

// A page reaches at least this far beyond the screen, so the next one comes before it is needed.
const STRIDE = 50;

/** The rows of one table that lie on and around the screen. The old ones stay while new ones load. */
export function usePage(query: Query, revision: string) {
  const [window, setWindow] = useState({ offset: 0, limit: 4 * STRIDE });
  const seen = useRef({ revision, version: "" });
  const order = JSON.stringify([query, revision]);
  const key = `${order}${window.offset}+${window.limit}`;

  const resource = useResource(async (signal) => {
    const version = (seen.current.revision === revision && seen.current.version) || null;
    // After a failure, the next try takes the files as they then are.
    const page = await getTablePage({ ...query, ...window, version }, signal).catch((error) => {
      if (!signal.aborted) seen.current.version = "";
      throw error;
    });
    seen.current = { revision, version: page.version };
    return { ...page, offset: window.offset, order, key };
  }, key);

  const page = resource.data;
  const widest = useRef<Row[]>([]);
  const sample = useMemo(() => {
    widest.current = page ? widestRows(page.columns, [...widest.current, ...page.rows]) : [];
    return widest.current;
  }, [page]);

  const want = useMemo(
    () => (first: number, count: number) => {
      const offset = Math.max(0, Math.floor(first / STRIDE) - 1) * STRIDE;
      const limit = Math.max(4, Math.ceil(count / STRIDE) + 3) * STRIDE;
      setWindow((old) => (old.offset === offset && old.limit === limit ? old : { offset, limit }));
    },
    [],
  );
  return { resource, sample, want, busy: page?.key !== key && !resource.error };
}

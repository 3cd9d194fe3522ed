import { useContext } from "preact/hooks";
import { type LoadProgress, LoadProgressContext } from "../api/useLoadProgress";
import { countOf, formatBytes, formatCount } from "./format";

export function describeLoad({ files, files_done, bytes, bytes_done }: LoadProgress): string {
  const size = `${formatBytes(bytes_done)} of ${formatBytes(bytes)}`;
  return files > 1 ? `${formatCount(files_done)} of ${countOf(files, "file")} · ${size}` : size;
}

/** Says what is awaited, and how far the server is if it is reading a session for it. */
export function Loading({ children }: { children: string }) {
  const load = useContext(LoadProgressContext);
  return (
    <div class="loading">
      <p role="status">{children}</p>
      {load && (
        <>
          <progress aria-label={children} value={load.bytes_done} max={load.bytes} />
          <p>{describeLoad(load)}</p>
        </>
      )}
    </div>
  );
}

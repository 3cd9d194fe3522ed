import { useState } from "preact/hooks";
import { ApiError, getReportPage, type ModelWork } from "../api/client";
import { Failure } from "../ui/Failure";
import { saveText } from "../ui/table/download";

/** Fetched and then saved, so that a long wait and a failure both show on the page. */
export function useReportSaver(session: string, work: ModelWork) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<ApiError | null>(null);
  async function save() {
    setBusy(true);
    setError(null);
    try {
      saveText(await getReportPage(session, work), `${session.split("/").at(-1)}.html`);
    } catch (thrown) {
      setError(ApiError.from(thrown));
    }
    setBusy(false);
  }
  const button = (
    <button
      type="button"
      class="save-report"
      title="Download this report as one HTML file, which opens without the viewer or the profiles"
      disabled={busy}
      onClick={save}
    >
      {busy ? "Saving…" : "Save as a page"}
    </button>
  );
  const failure = <Failure what="The page could not be made." of={{ error, reload: save }} />;
  return { button, failure };
}

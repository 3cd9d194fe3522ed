import { useEffect, useRef, useState } from "preact/hooks";
import { type CaptureRequest, giveUpCapture, startCapture, stopCapture } from "../api/capture";
import { ApiError } from "../api/client";
import type { CaptureReach } from "../api/types";
import { useParams } from "../app/history";
import { sessionHref } from "../app/route";
import { CaptureForm } from "./CaptureForm";
import { CaptureStatus } from "./CaptureStatus";
import { isWhole } from "./outcome";
import { inFormWords } from "./settings";
import { useCapture } from "./useCapture";
import { WorkerNeeds } from "./WorkerNeeds";
import "../styles/capture.css";

interface Props {
  root: string;
  reach: CaptureReach;
  /** Called with the capture that is on the page. Its result is called when that has left. */
  onShow(id: string): () => void;
}

export function CapturePage({ root, reach, onShow }: Props) {
  const [params, update] = useParams();
  const shown = params.get("id");
  const { capture, error } = useCapture(shown);
  useEffect(() => (shown === null ? undefined : onShow(shown)), [shown]);
  const [starting, setStarting] = useState(false);
  const [refusal, setRefusal] = useState<ApiError | null>(null);

  // Coming Back to a finished capture must not lead straight on again. Failures stay on screen.
  const awaited = useRef(false);
  useEffect(() => {
    if (!capture) return;
    if (!capture.done) awaited.current = true;
    else if (awaited.current && capture.session !== null && capture.hosts.every(isWhole)) {
      location.hash = sessionHref("overview", capture.session);
    }
  }, [capture]);

  const refuse = (thrown: unknown) => setRefusal(ApiError.from(thrown));
  const start = async (request: CaptureRequest) => {
    setStarting(true);
    setRefusal(null);
    update({ id: null });
    await startCapture(request).then(({ id }) => {
      awaited.current = true;
      update({ id });
    }, refuse);
    setStarting(false);
  };
  const trouble = refusal ?? error;
  const running = shown !== null && (capture ? !capture.done : !error);

  return (
    <main class="page capture">
      <header>
        <h1>Capture a running job</h1>
        <p class="muted">
          All hosts are recorded at the same instant, into <code>{root}</code>. <WorkerNeeds />
        </p>
      </header>
      <CaptureForm
        params={params}
        update={update}
        reach={reach}
        busy={starting || running}
        faulty={inFormWords(refusal?.message ?? capture?.failure ?? "").field}
        onSubmit={start}
      />
      {trouble && (
        <p class="capture-trouble" role="alert">
          {inFormWords(trouble.message).text}
        </p>
      )}
      {capture && (
        <CaptureStatus
          capture={capture}
          onStop={() => stopCapture(capture.id).catch(refuse)}
          onDiscard={() => giveUpCapture(capture.id).catch(refuse)}
        />
      )}
    </main>
  );
}

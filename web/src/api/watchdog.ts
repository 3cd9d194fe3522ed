import { ApiError, getAbout } from "./client";

const QUIET_MS = 4000;
const PATIENCE_MS = 6000;

/**
 * The result of `work`, or an ApiError once the server stops answering, which aborts `work`.
 * A first search of a bucket may take minutes, so it is a trivial request beside it that is timed.
 */
export async function whileServerAnswers<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const { signal } = controller;
  let timer = 0;
  const silence = new Promise<never>((_, reject) => {
    const giveUp = () => reject(new ApiError("The server has stopped answering.", null));
    function rest() {
      clearTimeout(timer);
      if (!signal.aborted) timer = setTimeout(probe, QUIET_MS);
    }
    function probe() {
      timer = setTimeout(giveUp, PATIENCE_MS);
      getAbout(signal).then(rest, reject);
    }
    rest();
  });
  try {
    return await Promise.race([work(signal), silence]);
  } finally {
    clearTimeout(timer);
    controller.abort();
  }
}

import { formatMs } from "../ui/format";

/** The class that colours a change. The words beside it say the same. */
export function verdictClass(verdict: unknown): string {
  return verdict === "slower" || verdict === "faster" ? verdict : "calm";
}

export function signedMs(ms: number): string {
  if (Math.abs(ms) < 5e-7) return formatMs(0);
  return (ms > 0 ? "+" : "") + formatMs(ms);
}

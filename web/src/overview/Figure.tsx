import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { NotMeasured } from "../api/types";
import { formatMs } from "../ui/format";

export const Reasons = createContext<NotMeasured[]>([]);

interface Props {
  value: number | null | undefined;
  /** The keys under which the report may say why the value is missing, the most exact first. */
  names: string[];
  /** What lies behind it. */
  href?: string | undefined;
}

/** A time in milliseconds, or a dash with the reason that there is none. */
export function Figure({ value, names, href }: Props) {
  const reasons = useContext(Reasons);
  if (value !== null && value !== undefined) {
    if (!href) return <>{formatMs(value)}</>;
    return (
      <a class="quiet" href={href}>
        {formatMs(value)}
      </a>
    );
  }
  const [known] = names.flatMap((name) => reasons.filter(({ figure }) => figure === name));
  const explanation = known ? `Not measured: ${known.reason}` : "Not measured";
  return (
    <span class="missing" role="img" aria-label={explanation} title={explanation}>
      –
    </span>
  );
}

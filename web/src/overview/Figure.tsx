import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { NotMeasured } from "../api/types";
import { formatMs } from "../ui/format";
import { Link } from "../ui/Link";

export const Reasons = createContext<NotMeasured[]>([]);

interface Props {
  value: number | null | undefined;
  /** The keys under which the report may say why the value is missing, the most exact first. */
  names: string[];
  /** What lies behind it. */
  href?: string | undefined;
  /** Without it, the value is a time in milliseconds. */
  format?(value: number): string;
}

/** A value, or a dash with the reason that there is none. */
export function Figure({ value, names, href, format = formatMs }: Props) {
  if (value === null || value === undefined) return <Missing names={names} />;
  if (!href) return <>{format(value)}</>;
  return (
    <Link class="quiet" href={href}>
      {format(value)}
    </Link>
  );
}

function Missing({ names }: Pick<Props, "names">) {
  const reasons = useContext(Reasons);
  const [known] = names.flatMap((name) => reasons.filter(({ figure }) => figure === name));
  const explanation = known ? `Not measured: ${known.reason}` : "Not measured";
  return (
    <span class="missing" role="img" aria-label={explanation} title={explanation}>
      –
    </span>
  );
}

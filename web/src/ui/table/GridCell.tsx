import type { Column, Row } from "../../api/tableData";
import { useShortHost } from "../HostNames";
import { cellText, isText, KEPT_AT_END } from "./cells";
import type { RowHooks } from "./hooks";

const LONGEST_DRAWN = 400;

/** Paths and kernel names differ at both ends, so it is the middle that gives way. */
function abridged(text: string) {
  const end = [...text.slice(-2 * KEPT_AT_END)].slice(-KEPT_AT_END).join("");
  const start = text.slice(0, Math.min(text.length - end.length, LONGEST_DRAWN));
  return (
    <>
      <span class="text-start">{start.replace(/ $/, "\u00a0")}</span>
      {end}
    </>
  );
}

export function GridCell({ row, column, hooks }: { row?: Row; column: Column; hooks: RowHooks }) {
  const short = useShortHost();
  if (!row) return <td class="pending" />;
  const cell = row[column.name] ?? null;
  const whole = cellText(row, column);
  const text = (column.name === "host" ? short(whole) : whole).slice(0, LONGEST_DRAWN);
  const isLong = column.unit === "long_text" && text.length > 3 * KEPT_AT_END;
  const content = isLong ? abridged(whole) : text;
  const href = cell === null ? null : hooks.linkOf?.(row, column);
  const hasBar = column.unit === "share" && typeof cell === "number" && cell > 0;
  const classes = [!isText(column) && "number", cell === null && "muted", hasBar && "share"];
  return (
    <td
      class={classes.filter(Boolean).join(" ")}
      style={hasBar ? { "--share": Math.min(cell, 1) } : undefined}
      title={
        cell === null ? "Not measured, or does not apply" : String(cell).slice(0, LONGEST_DRAWN)
      }
    >
      {hooks.renderCell?.(row, column) ??
        (href ? (
          <a href={href} aria-label={isLong ? text : undefined}>
            {content}
          </a>
        ) : (
          content
        ))}
    </td>
  );
}

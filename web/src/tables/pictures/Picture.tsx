import type { ComponentChildren } from "preact";
import type { Query } from "../../api/client";
import { getTablePage } from "../../api/tables";
import { type Resource, useResource } from "../../api/useResource";
import { Failure } from "../Failure";
import { queryOf, type View } from "../view";
import "../../styles/pictures.css";

export interface PictureProps {
  view: View;
  /** The table's, which the picture follows. */
  filter: string;
}

/** Some of the view's rows. */
export function useRows(view: View, choice: Query) {
  const query = { ...queryOf(view), ...choice };
  return useResource(
    (signal) => getTablePage(query, signal),
    JSON.stringify([query, view.revision]),
  );
}

interface Props {
  title: string;
  resource: Resource<unknown>;
  /** What is left out, or how to read it. */
  remark?: ComponentChildren;
  /** The table's, if the picture leaves out what does not pass it. The header then says so. */
  filter?: string;
  controls?: ComponentChildren;
  children: ComponentChildren;
}

export function Picture({ title, resource, remark, filter, controls, children }: Props) {
  return (
    <section class="picture" aria-label={title} aria-busy={!resource.data && !resource.error}>
      <header>
        <h2>{title}</h2>
        <span class="muted">
          {filter?.trim() && <strong class="filtered">Only rows that pass the filter. </strong>}
          {remark}
        </span>
        {controls}
      </header>
      <Failure resource={resource} />
      {children}
    </section>
  );
}

/** `paint` is a CSS colour. */
export function Key({ paint, children }: { paint: string; children: ComponentChildren }) {
  return (
    <span class="swatch">
      <i style={{ background: paint }} />
      {children}
    </span>
  );
}

interface TipProps {
  x: number;
  y: number;
  /** Of the plot. The tip lies on the side that has more room. */
  width: number;
  children: ComponentChildren;
}

export function Tip({ x, y, width, children }: TipProps) {
  const side = x < width / 2 ? { left: x + 14 } : { right: width - x + 14 };
  return (
    <div class="plot-tip" role="tooltip" style={{ ...side, top: y }}>
      {children}
    </div>
  );
}

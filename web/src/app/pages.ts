import type { ComponentType } from "preact";
import { ComparePage } from "../compare/ComparePage";
import { OverviewPage } from "../overview/OverviewPage";
import { SqlPage } from "../sql/SqlPage";
import { TablesPage } from "../tables/TablesPage";
import { TimelinePage } from "../timeline/TimelinePage";
import type { SessionPageProps } from "./page";
import type { SessionView } from "./route";

export const SESSION_PAGES: Record<SessionView, ComponentType<SessionPageProps>> = {
  overview: OverviewPage,
  timeline: TimelinePage,
  tables: TablesPage,
  sql: SqlPage,
  compare: ComparePage,
};

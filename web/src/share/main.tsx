import { render } from "preact";
import "../styles/theme.css";
import "../styles/base.css";
import "../styles/overview.css";
import "../styles/timeline.css";
import "../styles/share.css";
import { startTheme } from "../app/theme";
import type { PageData } from "./data";
import { SharedReport } from "./SharedReport";

const data: PageData = JSON.parse(document.getElementById("data")?.textContent ?? "");
document.title = `${data.report.session} · fleetprof report`;
startTheme();
render(<SharedReport data={data} />, document.getElementById("app") as HTMLElement);

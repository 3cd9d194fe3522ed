import { render } from "preact";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/overview.css";
import "./styles/timeline.css";
import "./styles/timeline-panel.css";
import { App } from "./app/App";
import { startTheme } from "./app/theme";
import { startVisits } from "./app/visits";

startTheme();
startVisits();
render(<App />, document.getElementById("app") as HTMLElement);

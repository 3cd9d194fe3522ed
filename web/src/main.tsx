import { render } from "preact";
import "./styles/base.css";

render(<h1>fleetprof</h1>, document.getElementById("app") as HTMLElement);

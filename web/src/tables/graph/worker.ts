// Built as graphviz.js, which only the graph's view loads. It runs as a worker, so that a hard
// layout cannot freeze the page.
import { instance } from "@viz-js/viz";

const graphviz = instance();

addEventListener("message", async ({ data: dot }: MessageEvent<string>) => {
  try {
    postMessage({ plain: (await graphviz).renderString(dot, { format: "plain" }) });
  } catch (error) {
    postMessage({ error: String(error) });
  }
});

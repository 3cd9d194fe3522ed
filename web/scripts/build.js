// Writes the files that the program embeds.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const [outdir] = process.argv.slice(2);
if (!outdir) {
  console.error("usage: npm run build -- OUTDIR");
  process.exit(2);
}

await build({
  absWorkingDir: fileURLToPath(new URL("..", import.meta.url)),
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/tables/graph/worker.ts", out: "graphviz" },
    { in: "src/index.html", out: "index" },
    { in: "src/favicon.svg", out: "favicon" },
  ],
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  minify: true,
  // Graphviz holds its WebAssembly in a string, which escapes would double.
  charset: "utf8",
  format: "esm",
  target: ["chrome111", "firefox115", "safari16.4"],
  outdir,
  logLevel: "warning",
});

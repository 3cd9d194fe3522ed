// Writes the files that the program embeds.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { sharePage } from "./sharePage.js";

const [outdir] = process.argv.slice(2);
if (!outdir) {
  console.error("usage: npm run build -- OUTDIR");
  process.exit(2);
}

const common = {
  absWorkingDir: fileURLToPath(new URL("..", import.meta.url)),
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome111", "firefox115", "safari16.4"],
  outdir,
  logLevel: "warning",
};

await build({
  ...common,
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/tables/graph/worker.ts", out: "graphviz" },
    { in: "src/index.html", out: "index" },
    { in: "src/favicon.svg", out: "favicon" },
  ],
  loader: { ".html": "copy", ".svg": "copy" },
  // Graphviz holds its WebAssembly in a string, which escapes would double.
  charset: "utf8",
});
writeFileSync(join(outdir, "share.html"), await sharePage(common));

// Makes the page of `report --html`, with all that it needs inside it. The program adds the data.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { build } from "esbuild";

/** What the page itself may take of its 2 MB. */
const MOST_BYTES = 150_000;

const source = (name) => readFileSync(new URL(`../src/${name}`, import.meta.url));
const hashOf = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** `options` are esbuild's. */
export async function sharePage(options) {
  const entryPoints = ["src/share/main.tsx"];
  const { outputFiles } = await build({ ...options, entryPoints, write: false });
  const [script, style] = [".js", ".css"].map(
    (suffix) => outputFiles.find(({ path }) => path.endsWith(suffix)).text,
  );
  if (/<\/(script|style)|<!--|@DATA@/i.test(script + style)) {
    throw new Error("The shared page's script or style has text that cannot be inlined.");
  }
  // Only this script and this style apply, and nothing may be fetched or sent.
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  const parts = {
    "@POLICY@": policy.join("; "),
    "@ICON@": `data:image/svg+xml;base64,${source("favicon.svg").toString("base64")}`,
    "<!-- @STYLE@ -->": `<style>${style}</style>`,
    "<!-- @SCRIPT@ -->": `<script type="module">${script}</script>`,
  };
  const page = source("share/page.html")
    .toString()
    .replace(new RegExp(Object.keys(parts).join("|"), "g"), (place) => parts[place]);
  if (Buffer.byteLength(page) > MOST_BYTES) {
    throw new Error(`The shared page takes over ${MOST_BYTES} bytes without its data.`);
  }
  return page;
}

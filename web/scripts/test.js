// Node 18 runs no TypeScript, so the tests are bundled first.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const sources = fileURLToPath(new URL("../test", import.meta.url));
const outdir = mkdtempSync(join(tmpdir(), "fleetprof-web-"));
const filesIn = (folder) => readdirSync(folder).map((name) => join(folder, name));

try {
  await build({
    entryPoints: filesIn(sources).filter((file) => file.endsWith(".test.ts")),
    bundle: true,
    platform: "node",
    sourcemap: "inline",
    outdir,
  });
  const flags = ["--enable-source-maps", "--test", ...filesIn(outdir)];
  process.exitCode = spawnSync(process.execPath, flags, { stdio: "inherit" }).status ?? 1;
} finally {
  rmSync(outdir, { recursive: true });
}

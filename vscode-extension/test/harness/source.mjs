// Loads a module of the extension that needs no editor.

import path from "node:path";
import { build } from "esbuild";

export async function importSource(name) {
  const { outputFiles } = await build({
    entryPoints: [path.join(import.meta.dirname, "../../src", name)],
    bundle: true,
    format: "esm",
    platform: "node",
    write: false,
  });
  return import(`data:text/javascript;base64,${btoa(outputFiles[0].text)}`);
}

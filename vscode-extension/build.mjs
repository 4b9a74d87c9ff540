// Bundles the extension and its chat view into dist/.
import { build } from "esbuild";

/** @type {import("esbuild").BuildOptions} */
const shared = {
  absWorkingDir: import.meta.dirname,
  bundle: true,
  metafile: true,
  minify: true,
  outdir: "dist",
};

/** The package reads from these which libraries it ships. */
export const bundles = await Promise.all([
  build({
    ...shared,
    entryPoints: ["src/extension.ts", "src/cowrite.ts"],
    platform: "node",
    target: "node20",
    external: ["vscode", "./cowrite"],
    // VS Code serves its API only to `require`.
    supported: { "dynamic-import": false },
  }),
  build({
    ...shared,
    entryPoints: { view: "src/view/main.tsx" },
    target: "chrome130",
    loader: { ".ttf": "file" },
  }),
]);

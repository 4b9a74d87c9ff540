// Third-party notices, gathered from the libraries' own files at the versions in Cargo.lock.
//
// `node packaging/notices.mjs` writes THIRD-PARTY-NOTICES.txt, which dist puts in each package.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

/** @typedef {{ title: string, texts: string[] }} Notice */

const root = path.dirname(import.meta.dirname);
const LICENCE_FILE = /^(licen[cs]e|copying|copyright|notice|unlicense)(?!.*\.(rs|py|[cm]?[jt]s)$)/i;
const UNSHIPPED = /^(tests?|benches|examples|node_modules|\..*)$/;

/** What is in the binary, but in no lockfile. @type {Notice[]} */
const UNLISTED = [
  {
    title: "The catalogue of models",
    texts: [
      "Its facts come from the catalogues of @earendil-works/pi-ai and LiteLLM, both under MIT.",
    ],
  },
  {
    title: "The Rust standard library (MIT OR Apache-2.0)",
    texts: ["By the Rust project's contributors: https://www.rust-lang.org/policies/licenses"],
  },
  {
    title: "musl, in the static Linux binaries (MIT)",
    texts: ["By musl's authors: https://git.musl-libc.org/cgit/musl/tree/COPYRIGHT"],
  },
];

/** It looks below the top too, where a library keeps the licences of the code that it vendors. */
export function licenceTexts(folder, isLicences = false) {
  const entries = fs.readdirSync(folder, { withFileTypes: true });
  return entries
    .sort((one, other) => (one.name < other.name ? -1 : 1))
    .flatMap((entry) => {
      const file = path.join(folder, entry.name);
      const isLicence = isLicences || LICENCE_FILE.test(entry.name);
      if (entry.isDirectory())
        return UNSHIPPED.test(entry.name) ? [] : licenceTexts(file, isLicence);
      return isLicence ? [fs.readFileSync(file, "utf8").replaceAll("\r\n", "\n").trim()] : [];
    });
}

function cargo(...words) {
  const options = { cwd: root, encoding: "utf8", maxBuffer: Infinity };
  return execFileSync("cargo", [...words, "--locked", "--quiet"], options);
}

/** For all that is linked into the binary, on any platform. @returns {Notice[]} */
export function binaryNotices() {
  // `cargo metadata` alone would also count what only the tests use.
  const which = ["--package=cowrite", "--edges=normal,no-proc-macro", "--target=all"];
  const lines = cargo("tree", ...which, "--prefix=none").split("\n");
  const linked = new Set(lines.map((line) => line.split(" ", 2).join(" ").trim()));
  const { packages } = JSON.parse(cargo("metadata", "--format-version=1"));
  const crates = packages.filter((it) => it.source && linked.has(`${it.name} v${it.version}`));
  if (crates.length === 0) throw new Error("`cargo tree` named no library of Cowrite's.");
  return [...UNLISTED, ...crates.map(crateNotice)];
}

function crateNotice({ name, version, license, repository, authors, manifest_path }) {
  const title = [name, version, license && `(${license})`, repository].filter(Boolean).join(" ");
  const texts = licenceTexts(path.dirname(manifest_path));
  const by = authors.length > 0 ? authors.join(", ") : "its authors";
  const standard = `By ${by}. It comes with no licence file, so the standard text of ${license} applies.`;
  return { title, texts: texts.length > 0 ? texts : [standard] };
}

/** Each text stands once, under all that share it. @param {Notice[]} notices */
export function render(notices) {
  const sections = new Map();
  for (const { title, texts } of notices) {
    for (const text of texts) {
      const words = text.replace(/\s+/g, " ");
      if (!sections.has(words)) sections.set(words, { text, titles: new Set() });
      sections.get(words).titles.add(title);
    }
  }
  const parts = [
    "Cowrite includes the work of others, under the terms below. Some of it is only in the\n" +
      "packages for other platforms. Each library is used unchanged, and its source is the\n" +
      "published package of that name and version.",
    ...[...sections.values()].map(({ text, titles }) => `${[...titles].join("\n")}\n\n${text}`),
  ];
  return `${parts.join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}

if (process.argv[1] && fs.realpathSync(process.argv[1]) === import.meta.filename) {
  fs.writeFileSync(path.join(root, "THIRD-PARTY-NOTICES.txt"), render(binaryNotices()));
}

/** Where a link in the chat may lead. The model writes links, so all else is refused. */

import { isAbsolute, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

const LINE_SUFFIX = /(?:#L(\d+)(?:[-:]L?\d+)?|:(\d+)(?:[-:]\d+)?|#.*)$/;

export function isForBrowser(href: string): boolean {
  return /^(https?:\/\/|mailto:)/i.test(href);
}

/** The files within `folders` that the link may mean, in the order of the folders. */
export function filesNamed(href: string, folders: string[]): { path: string; line?: number }[] {
  const suffix = LINE_SUFFIX.exec(href);
  const line = Number(suffix?.[1] ?? suffix?.[2]) || undefined;
  const name = toPath(href.slice(0, suffix?.index));
  if (!name) return [];
  return [...new Set(folders.map((folder) => resolve(folder, name)))]
    .filter((path) => folders.some((folder) => isWithin(folder, path)))
    .map((path) => ({ path, line }));
}

function toPath(link: string): string | undefined {
  try {
    if (/^file:/i.test(link)) return fileURLToPath(link);
    // One letter before a colon is a Windows drive.
    return /^[a-z][a-z\d+.-]+:/i.test(link) ? undefined : decodeURIComponent(link);
  } catch {
    return undefined;
  }
}

function isWithin(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return !isAbsolute(route) && route.split(sep)[0] !== "..";
}

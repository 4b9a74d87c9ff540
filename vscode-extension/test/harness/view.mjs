// The built chat view alone in Chromium, with a stand-in for the extension.
//
// The page has no content security policy, so what stays harmless here is harmless without one.

import path from "node:path";
import { chromium } from "playwright-core";
import { extension, findChromium, PATIENCE_MS } from "./programs.mjs";

/** Playwright answers for this address, and refuses every other. */
const ORIGIN = "http://view.invalid";
const PAGE = `<!doctype html>
<html lang="en" style="--vscode-font-size: 13px; --vscode-font-family: sans-serif">
<meta charset="utf-8"><link rel="stylesheet" href="view.css">
<div id="root"></div><script src="view.js"></script>`;

const READY = {
  phase: { kind: "ready" },
  pickers: [],
  commands: [],
  plan: [],
  questions: [],
  changes: [],
};

export const call = (id, fields) => ({
  ...{ kind: "call", id, title: id, tool: "other", status: "completed" },
  ...{ links: [], text: "", diffs: [], output: "", ...fields },
});

/** Builds the view, and starts a browser for it. */
export async function launch() {
  await import("../../build.mjs");
  return chromium.launch({
    executablePath: findChromium(),
    args: ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"],
  });
}

function standIn() {
  window.posted = [];
  window.acquireVsCodeApi = () => ({
    postMessage: (message) => window.posted.push(JSON.parse(JSON.stringify(message))),
    setState: (state) => sessionStorage.setItem("state", JSON.stringify(state)),
    getState: () => JSON.parse(sessionStorage.getItem("state")),
  });
}

export class View {
  /** Uncaught errors, and requests for anything but the bundle. */
  faults = [];

  static async open(browser, width = 360) {
    const view = new View();
    const page = (view.page = await browser.newPage({ viewport: { width, height: 700 } }));
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => view.faults.push(error.stack));
    await page.addInitScript(standIn);
    await page.route("**", (route) => {
      const url = new URL(route.request().url());
      if (url.href === `${ORIGIN}/`) return route.fulfill({ contentType: "text/html", body: PAGE });
      if (url.origin === ORIGIN && /^\/(view\.|codicon)/.test(url.pathname))
        return route.fulfill({ path: path.join(extension, "dist", url.pathname) });
      view.faults.push(url.href);
      return route.abort();
    });
    await page.goto(ORIGIN);
    view.message = page.getByRole("textbox", { name: "Message" });
    return view;
  }

  /** Sends messages as the extension would, and waits until they are drawn. */
  async tell(...messages) {
    await this.page.evaluate((json) => {
      for (const message of JSON.parse(json)) window.postMessage(message);
    }, JSON.stringify(messages));
    await this.drawn();
  }

  drawn() {
    return this.page.evaluate(async () => {
      for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    });
  }

  reset({ entries = [], state, draft = { text: "", attachments: [] }, revision = 0 } = {}) {
    return this.tell({ type: "reset", entries, state: { ...READY, ...state }, draft, revision });
  }

  /** What the view has sent of that type. */
  async posted(type) {
    const all = await this.page.evaluate(() => window.posted);
    return all.filter((message) => message.type === type);
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** How far the conversation is from its top and from its end, in pixels. */
  position() {
    return this.page.locator(".scroller").evaluate((box) => ({
      top: box.scrollTop,
      gap: Math.round(box.scrollHeight - box.clientHeight - box.scrollTop),
    }));
  }
}

// A project, a home folder and a scripted model, open in real code-server in real Chromium.
//
// Under `npm test` the installed package carries the binary. A file that is run by itself gets
// a plain build, which is quicker, and `cowrite.path` names the binary.

import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";
import { installBuild } from "./install.mjs";
import { startModel } from "./model.mjs";
import {
  binary,
  findChromium,
  PATIENCE_MS,
  START_MS,
  startCodeServer,
  target,
  temporaryFolder,
} from "./programs.mjs";

const THEMES = {
  dark: "Default Dark Modern",
  light: "Default Light Modern",
  contrast: "Default High Contrast",
};

const QUIET = {
  "chat.disableAIFeatures": true,
  "editor.cursorBlinking": "solid",
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off", comments: "off", strings: "off" },
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "typescript.disableAutomaticTypeAcquisition": true,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
};

/** Whether the installed package carries the binary. */
export const bundled = "COWRITE_TEST_EXTENSIONS" in process.env;
let installed = process.env.COWRITE_TEST_EXTENSIONS;

/**
 * Opens a world that closes with the test `t`. A failure leaves a screenshot and the logs.
 *
 * `config` is top-level TOML for Cowrite, and `model: false` leaves it without a model.
 * `folders` makes those folders of the project the roots of a workspace.
 */
export async function open(t, options = {}) {
  const world = new World();
  const keepEvidence = async (test) => {
    if (!test.passed) test.diagnostic(`See ${await world.keepEvidence(test.name)}`);
  };
  t.afterEach(keepEvidence);
  t.after(() => keepEvidence(t).finally(() => world.close()));
  await world.start(options);
  return world;
}

/** Waits for a state that sends no event, such as a file's text, and gives `probe`'s value. */
export async function until(probe, what = String(probe)) {
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    const value = await probe();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  throw new Error(`Gave up waiting for ${what}`);
}

export class World {
  root = temporaryFolder();
  project = path.join(this.root, "project");
  home = path.join(this.root, "home");
  cowriteHome = path.join(this.root, "cowrite");
  logs = path.join(this.home, "code/logs");
  #console = [];
  #model;
  #server;
  #browser;

  async start({ files = {}, script = [], settings, config = "", model = true, ...window }) {
    const { trusted = true, theme = "dark", folders, env, extensions } = window;
    for (const folder of [this.project, this.home, this.cowriteHome]) fs.mkdirSync(folder);
    for (const [name, text] of Object.entries(files)) this.write(name, text);
    this.#model = await startModel(this.root, script);
    const { noLocalServers } = this.#model;
    this.modelConfig = `${noLocalServers}retry.attempts = 1\n${config}\n${this.#model.config}`;
    this.write("../cowrite/config.toml", model ? this.modelConfig : noLocalServers);
    const { "cowrite.path": program = bundled ? undefined : binary, ...rest } = settings ?? {};
    const user = { ...QUIET, "workbench.colorTheme": THEMES[theme], ...rest };
    this.write("../home/code/User/settings.json", JSON.stringify(user));
    this.setBinary(program);

    const [address] = await Promise.all([
      this.#serve(trusted, env, extensions),
      this.#browse(theme),
    ]);
    const workspace = path.join(this.project, "project.code-workspace");
    if (folders)
      this.write(workspace, JSON.stringify({ folders: folders.map((path) => ({ path })) }));
    const query = folders ? `?workspace=${workspace}` : `?folder=${this.project}`;
    await this.page.goto(address + query, { timeout: START_MS });
    await this.#workbench();
  }

  async #serve(trusted, env, extensions) {
    extensions ??= installed ??= await installBuild();
    const off = ["telemetry", "update-check", "proxy", ...(trusted ? ["workspace-trust"] : [])];
    const args = [
      "--auth",
      "none",
      "--bind-addr",
      "127.0.0.1:0",
      ...off.map((it) => `--disable-${it}`),
    ];
    this.#server = startCodeServer(this.home, extensions, args, {
      COWRITE_HOME: this.cowriteHome,
      AWS_EC2_METADATA_DISABLED: "true",
      HTTP_PROXY: this.#model.proxy,
      HTTPS_PROXY: this.#model.proxy,
      NO_PROXY: "127.0.0.1",
      ...env,
    });
    return this.#server.printed(/listening on (http:\S+)/);
  }

  async #browse(theme) {
    const off = [
      "gpu",
      "software-rasterizer",
      "quic",
      "background-networking",
      "component-update",
      "sync",
    ];
    this.#browser = await chromium.launch({
      executablePath: findChromium(),
      args: [
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ...off.map((name) => `--disable-${name}`),
      ],
    });
    this.page = await this.#browser.newPage({
      viewport: { width: 1280, height: 800 },
      colorScheme: theme === "light" ? "light" : "dark",
      permissions: ["clipboard-read", "clipboard-write"],
    });
    this.page.setDefaultTimeout(PATIENCE_MS);
    this.page.on("console", (message) => this.#console.push(message.text()));
    this.page.on("pageerror", (error) => this.#console.push(error.stack));
    this.page.on("dialog", (dialog) => dialog.accept());
    const frame = this.page.frameLocator('iframe.webview[src*="purpose=webviewView"]');
    this.chat = frame.frameLocator("#active-frame");
  }

  #workbench() {
    return this.#activityBarIcon().waitFor({ timeout: START_MS });
  }

  #activityBarIcon() {
    return this.page.locator(".activitybar").getByRole("tab", { name: /^Cowrite/ });
  }

  /** A path is relative to the project. */
  read(name) {
    return fs.readFileSync(path.resolve(this.project, name), "utf8");
  }

  write(name, text) {
    const file = path.resolve(this.project, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  }

  /** Sets `cowrite.path`. A remote host, as code-server is, ignores it in the user's settings. */
  setBinary(file) {
    this.write("../home/code/Machine/settings.json", JSON.stringify({ "cowrite.path": file }));
  }

  /** Runs a command by its title in the Command Palette. */
  command(title) {
    return this.#quickOpen(`>${title}`, title);
  }

  async openFile(name) {
    await this.#quickOpen(name, path.basename(name));
    await this.page.locator(`.monaco-editor.focused[data-uri$="/${name}"]`).waitFor();
  }

  async #quickOpen(query, label) {
    const widget = this.page.locator(".quick-input-widget");
    const name = this.page.locator(".label-name").getByText(label, { exact: true });
    const row = widget.locator(".monaco-list-row", { has: name }).first();
    // A view that is still loading can take the focus, which closes the list.
    await until(async () => {
      try {
        if (!(await widget.isVisible())) await this.page.keyboard.press("F1");
        await widget.locator(".quick-input-box input").fill(query, { timeout: 3000 });
        await row.click({ timeout: 5000, position: { x: 40, y: 10 } });
        return true;
      } catch (error) {
        if (error.name !== "TimeoutError") throw error;
        if (await widget.isVisible()) await this.page.keyboard.press("Escape");
      }
    }, `"${label}" in the list`);
    // The list covered the tabs and the editor, where a resting pointer would bring up a tooltip.
    await this.page.mouse.move(200, 10);
  }

  /** The lines that the active editor has on screen. Of a diff, the new side. */
  async editorText() {
    const lines = this.page.locator(
      ".editor-group-container.active .view-lines[role=presentation]",
    );
    return lines.last().evaluate((element) =>
      [...element.children]
        .sort((a, b) => a.offsetTop - b.offsetTop)
        .map((line) => line.textContent.replaceAll("\u00a0", " "))
        .join("\n"),
    );
  }

  async openChat() {
    const icon = this.#activityBarIcon();
    if ((await icon.getAttribute("aria-expanded")) !== "true") await icon.click();
    await this.chat.locator("#root > *").first().waitFor({ state: "attached", timeout: START_MS });
    return this.chat;
  }

  /** Sends a message, and does not wait for the reply. */
  async prompt(text) {
    await this.openChat();
    await this.chat.getByRole("combobox", { name: "Model", exact: true }).waitFor();
    const message = this.chat.getByRole("textbox", { name: "Message" });
    await message.fill(text);
    await message.press("Enter");
  }

  /** The JSON bodies that the model was sent, once there are `count` of them. */
  async requests(count = 0) {
    await until(() => this.#model.requests.length >= count, `${count} requests to the model`);
    return [...this.#model.requests];
  }

  async reload() {
    await Promise.all([
      this.page.waitForEvent("load", { timeout: START_MS }),
      this.command("Developer: Reload Window"),
    ]);
    await this.#workbench();
  }

  screenshot(file) {
    return this.page.screenshot({ path: file });
  }

  async keepEvidence(name) {
    const folder = path.join(target, "vscode-failures", name.replace(/\W+/g, "-"));
    fs.rmSync(folder, { recursive: true, force: true });
    fs.mkdirSync(folder, { recursive: true });
    const keep = (file, text) => fs.writeFileSync(path.join(folder, file), text);
    keep("browser.log", this.#console.join("\n"));
    keep("code-server.log", this.#server?.output ?? "");
    keep("requests.json", JSON.stringify(this.#model?.requests ?? [], null, 2));
    if (fs.existsSync(this.logs))
      fs.cpSync(this.logs, path.join(folder, "logs"), { recursive: true });
    await this.page?.screenshot({ path: path.join(folder, "screen.png") }).catch(() => {});
    return folder;
  }

  async close() {
    this.#server?.kill();
    await this.#browser?.close();
    await this.#model?.stop();
  }
}

/**
 * What outlives the window: which chat was open, and the unsent draft.
 *
 * It is a file, because VS Code writes its own workspace state only every few seconds, and a
 * browser tab that closes loses the rest.
 */

import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { SavedDraft } from "../shared/messages";

const VERSION = 1;

export interface ChatAddress {
  sessionId: string;
  cwd: string;
}

interface Kept extends SavedDraft {
  chat?: ChatAddress;
}

export class Store {
  #writing = Promise.resolve();
  #isQueued = false;

  private constructor(
    private readonly file: string,
    private readonly failed: (error: unknown) => void,
    public kept: Kept,
  ) {}

  static async open(file: string, failed: (error: unknown) => void): Promise<Store> {
    const kept: Kept = { draft: { text: "", attachments: [] }, revision: 0 };
    try {
      Object.assign(kept, JSON.parse(await readFile(file, "utf8")));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") failed(error);
    }
    return new Store(file, failed, kept);
  }

  keep(change: Partial<Kept>): void {
    this.kept = { ...this.kept, ...change };
    if (this.#isQueued) return;
    this.#isQueued = true;
    this.#writing = this.#writing.then(() => this.#write()).catch(this.failed);
  }

  written(): Promise<void> {
    return this.#writing;
  }

  async #write(): Promise<void> {
    this.#isQueued = false;
    const temporary = `${this.file}.${process.pid}`;
    await mkdir(dirname(this.file), { recursive: true });
    await writeFile(temporary, JSON.stringify({ ...this.kept, version: VERSION }), { mode: 0o600 });
    await rename(temporary, this.file);
  }
}

/**
 * All that the chat shows: its entries and its state.
 *
 * Changes are gathered, and told a few times a second, so a fast stream costs the view little.
 */

import type { Call, ChatState, Entry, ToView } from "../shared/messages";

const GATHER_MS = 30;
const WHOLE = Symbol("the whole entry");

const blank = (): ChatState => ({
  phase: { kind: "starting" },
  pickers: [],
  commands: [],
  plan: [],
  questions: [],
  changes: [],
});

export class Board {
  state = blank();
  readonly #entries = new Map<string, Entry>();
  readonly #listeners: ((change: ToView) => void)[] = [];
  /** For each changed entry, the text that it has gained. */
  readonly #untold = new Map<string, string | typeof WHOLE>();
  #untoldState?: Partial<ChatState>;
  #last?: Entry;
  #timer?: NodeJS.Timeout;
  #isRebuilding = false;

  /** `redraw` shows the board from scratch, through `snapshot`. */
  constructor(private readonly redraw: () => void) {}

  get last(): Entry | undefined {
    return this.#last;
  }

  get size(): number {
    return this.#entries.size;
  }

  call(id: string): Call | undefined {
    const entry = this.#entries.get(id);
    return entry?.kind === "call" ? entry : undefined;
  }

  listen(listener: (change: ToView) => void): void {
    this.#listeners.push(listener);
  }

  /** Later changes follow on from exactly this. */
  snapshot(): { entries: Entry[]; state: ChatState } {
    this.flush();
    return { entries: [...this.#entries.values()], state: this.state };
  }

  put(entry: Entry): void {
    if (!this.#entries.has(entry.id)) this.#last = entry;
    this.#entries.set(entry.id, entry);
    this.#untold.set(entry.id, WHOLE);
    this.#schedule();
  }

  append(entry: Entry, text: string): void {
    if (entry.kind === "call") entry.output += text;
    else entry.text += text;
    const untold = this.#untold.get(entry.id) ?? "";
    if (untold !== WHOLE) this.#untold.set(entry.id, untold + text);
    this.#schedule();
  }

  set(state: Partial<ChatState>): void {
    this.state = { ...this.state, ...state };
    this.#untoldState = { ...this.#untoldState, ...state };
    this.#schedule();
  }

  /** Empties the board, and tells of no entry until `fill` has ended. Then all come at once. */
  async rebuild<T>(fill: () => Promise<T>): Promise<T> {
    this.#entries.clear();
    this.#last = undefined;
    this.state = { ...blank(), phase: this.state.phase, selection: this.state.selection };
    this.#isRebuilding = true;
    try {
      return await fill();
    } finally {
      this.flush();
      this.#isRebuilding = false;
      this.redraw();
    }
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const changes: ToView[] = [];
    for (const [id, text] of this.#isRebuilding ? [] : this.#untold) {
      const entry = this.#entries.get(id);
      if (!entry) continue;
      changes.push(text === WHOLE ? { type: "upsert", entry } : { type: "append", id, text });
    }
    if (this.#untoldState) changes.push({ type: "state", state: this.#untoldState });
    this.#untold.clear();
    this.#untoldState = undefined;
    for (const change of changes) this.#listeners.forEach((listener) => listener(change));
  }

  #schedule(): void {
    this.#timer ??= setTimeout(() => this.flush(), GATHER_MS);
  }
}

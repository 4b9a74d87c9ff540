/**
 * What the extension and its chat view say to each other.
 *
 * The extension owns the conversation. The view only draws it, and can be rebuilt at any time.
 */

export interface FileDiff {
  /** Absolute. */
  path: string;
  /** The path as the workspace names it. */
  label: string;
  /** Null for a new file. */
  oldText: string | null;
  newText: string;
}

export interface FileLink {
  path: string;
  label: string;
  /** Counts from 1. */
  line?: number;
}

/** Context sent with a prompt. Lines count from 1, and include both ends. */
export type Attachment =
  | { kind: "file"; label: string; path: string; lines?: [number, number] }
  | { kind: "text"; label: string; uri: string; text: string }
  | { kind: "image"; label: string; mimeType: string; base64: string };

export interface Draft {
  text: string;
  attachments: Attachment[];
}

export interface ApprovalOption {
  id: string;
  name: string;
  kind: "allow_once" | "allow_always" | "reject_once" | "reject_always";
}

export interface Call {
  kind: "call";
  id: string;
  title: string;
  /** ACP's tool kind, such as `read`, `edit` or `execute`. */
  tool: string;
  status: "pending" | "in_progress" | "completed" | "failed";
  links: FileLink[];
  /** Markdown. */
  text: string;
  diffs: FileDiff[];
  /** A command's output so far. Plain text. */
  output: string;
  exitCode?: number;
  /** Present while the call waits for the user. */
  approval?: ApprovalOption[];
}

export type Entry =
  | ({ kind: "prompt"; id: string } & Draft)
  | { kind: "message" | "thought"; id: string; text: string }
  | { kind: "notice"; id: string; text: string; severity: "info" | "error"; remedy?: Remedy }
  | Call;

/** A button that fixes a problem. The view sends back its `id`, and never names a command. */
export interface Remedy {
  id: "restart" | "chooseBinary" | "useBundled" | "signIn" | "trust" | "openFolder" | "retry";
  label: string;
}

export type Phase =
  | { kind: "starting" | "ready" | "working" }
  /** No model is set up. */
  | { kind: "welcome" }
  | { kind: "problem"; message: string; remedy: Remedy };

export interface Picker {
  /** `model`, `mode` or `effort`. */
  id: string;
  name: string;
  value: string;
  choices: { value: string; name: string; description?: string; group?: string }[];
}

export type Answer = string | number | boolean | string[];

export interface Field {
  name: string;
  title: string;
  description?: string;
  required: boolean;
  type: "text" | "number" | "boolean" | "one" | "many";
  choices?: { value: string; name: string }[];
  initial?: Answer;
}

export interface Question {
  id: string;
  message: string;
  fields: Field[];
  /** A page that accepting opens in the browser. */
  url?: string;
}

/** All that the view shows besides the entries. */
export interface ChatState {
  phase: Phase;
  /** The folder that the chat works in, if the workspace has several. */
  folder?: string;
  pickers: Picker[];
  commands: { name: string; description: string; hint?: string }[];
  plan: { text: string; status: "pending" | "in_progress" | "completed" }[];
  usage?: { used: number; size: number; cost?: { amount: number; currency: string } };
  questions: Question[];
  /** The files that the latest turn changed. */
  changes: (FileLink & { added: number; removed: number })[];
  /** The editor's selection, which goes with the next prompt unless the user takes it off. */
  selection?: string;
}

export interface Mention {
  kind: "file" | "symbol";
  detail: string;
  attachment: Attachment;
}

export interface SavedDraft {
  draft: Draft;
  /** Counts the view's changes, so that the newer of two copies can be told. */
  revision: number;
}

export type ToView =
  | ({ type: "reset"; entries: Entry[]; state: ChatState } & SavedDraft)
  /** Replaces the entry with that id, or adds it at the end. */
  | { type: "upsert"; entry: Entry }
  /** Adds to the `text` of a message or a thought, or to the `output` of a call. */
  | { type: "append"; id: string; text: string }
  | { type: "state"; state: Partial<ChatState> }
  /** Adds to the draft, keeping what is there. */
  | ({ type: "compose" } & Draft)
  | { type: "mentions"; query: string; mentions: Mention[] }
  | { type: "focus"; target: "composer" | "approval" };

export type FromView =
  | { type: "ready" }
  | ({ type: "draft" } & SavedDraft)
  /** Starts a turn, or steers the running one. */
  | { type: "send"; draft: Draft; withSelection: boolean }
  | { type: "stop" }
  | { type: "pick"; picker: string; value: string }
  | { type: "decide"; call: string; option: string; reason?: string }
  /** No `answers` declines. */
  | { type: "answer"; question: string; answers?: Record<string, Answer> }
  | { type: "findMentions"; query: string }
  | { type: "openFile"; path: string; line?: number }
  /** A link in Markdown. The extension decides whether it is safe to open. */
  | { type: "openLink"; href: string }
  | { type: "openDiff"; call: string }
  /** One of the turn's changed files, or with no `path` all of them. */
  | { type: "openChanges"; path?: string }
  | { type: "undoChanges" }
  | { type: "copy"; text: string }
  | { type: "remedy"; id: Remedy["id"] };

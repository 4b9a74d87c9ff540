// Generated from protocol/src. Do not edit.

/**
 * `_meta.cowrite` of the response to `session/request_permission`.
 */
export type PermissionMeta = { 
/**
 * Why the user rejected the call. The model is told, and the turn goes on.
 */
reason?: string, };

/**
 * `_meta.cowrite` of the response to `fs/read_text_file`, and of the write that starts from it.
 */
export type VersionMeta = { 
/**
 * The client's own name for the text that it served.
 */
version: string, };

/**
 * `_meta.cowrite` of the response to `fs/write_text_file`.
 */
export type WriteMeta = { 
/**
 * Nothing was written, because the text has changed since it was read.
 */
moved: boolean, };

/**
 * What a language server says as soon as it accepts a connection.
 */
export type Greeting = { version: number, editor: EditorIdentity, 
/**
 * The real paths of the projects that the editor has open.
 */
roots: Array<string>, 
/**
 * What the editor's plugin serves. Nothing else is asked for.
 */
extensions: Extensions, };

/**
 * The editor that a language server serves.
 */
export type EditorIdentity = { 
/**
 * LSP's `clientInfo.name`.
 */
name: string | null, pid: number | null, 
/**
 * The editor named `pid` as its own, and it is an ancestor of the server. Else it is a guess.
 */
confirmed: boolean, 
/**
 * The shells and wrappers that a guess passed over, nearest to the server first.
 */
skipped: Array<number>, };

/**
 * What an agent asks of a language server.
 */
export type Request = { "method": "buffers", roots: Array<string>, } | { "method": "edit", path: string, revision: number, text: string, } | { "method": "diagnostics", paths: Array<string> | null, waitMs: number, } | { "method": "save", paths: Array<string>, } | { "method": "reload", paths: Array<string>, };

/**
 * A language server's answer to a request.
 */
export type Reply = { "result": "buffers", buffers: Array<OpenBuffer>, } | { "result": "applied" } | { "result": "moved" } | { "result": "refused", reason: string, } | { "result": "unknown" } | { "result": "diagnostics", files: Array<CheckedFile>, } | { "result": "done" };

/**
 * A file that is open in the editor.
 */
export type OpenBuffer = { 
/**
 * With symlinks resolved.
 */
path: string, 
/**
 * Never repeats within one server, unlike LSP's version, which restarts when a file is reopened.
 */
revision: number, 
/**
 * The buffer's text, if it holds changes that the disk lacks.
 */
unsaved: string | null, 
/**
 * The text that the buffer last shared with the disk, if the disk has changed since. With no
 * `unsaved`, it is the buffer's text too.
 */
base: string | null, };

/**
 * What the editor's checkers say of one file.
 */
export type CheckedFile = { 
/**
 * With symlinks resolved.
 */
path: string, state: CheckState, diagnostics: Array<Diagnostic>, };

/**
 * What an editor's plugin serves. Nothing else is sent to it.
 */
export type Extensions = { diagnostics: boolean, save: boolean, reload: boolean, };

/**
 * The parameters of `_cowrite/diagnostics`.
 */
export type DiagnosticsParams = { 
/**
 * If absent, every file that has any.
 */
uris?: Array<string>, 
/**
 * How long the editor may wait for its checkers to report on the present text.
 */
waitMs: number, };

/**
 * The result of `_cowrite/diagnostics`.
 */
export type DiagnosticsResult = { files: Array<FileDiagnostics>, };

export type FileDiagnostics = { uri: string, state: CheckState, diagnostics: Array<Diagnostic>, };

/**
 * How far a file's diagnostics can be believed.
 */
export type CheckState = "current" | "stale" | "unknown";

/**
 * The fields of LSP's `Diagnostic` that Cowrite reads.
 */
export type Diagnostic = { range: Range, 
/**
 * 1 is an error, 2 a warning, 3 information and 4 a hint. If absent, an error.
 */
severity?: number, source?: string, message: string, };

/**
 * The parameters of `_cowrite/save` and `_cowrite/reload`.
 */
export type FilesParams = { uris: Array<string>, };

/**
 * The result of `_cowrite/save`. The editor may decline any file.
 */
export type SaveResult = { saved: Array<string>, };

/**
 * The result of `_cowrite/callers` and `_cowrite/impact`.
 */
export type Places = { 
/**
 * With no items, it says why.
 */
title: string, 
/**
 * Nearest first.
 */
items: Array<Place>, };

export type Place = { location: Location, label: string, 
/**
 * 1 for a direct user.
 */
depth: number, };

/**
 * As in LSP.
 */
export type Location = { uri: string, range: Range, };

/**
 * As in LSP.
 */
export type Range = { start: Position, end: Position, };

/**
 * As in LSP: both count from 0.
 */
export type Position = { line: number, character: number, };

/**
 * Of `sessions list`, `search` and `prune`.
 */
export type SessionsOutput = { version: number, 
/**
 * Newest first.
 */
sessions: Array<StoredSession>, 
/**
 * What was left out, and why.
 */
warnings: Array<string>, };

export type StoredSession = { id: string, 
/**
 * Null until the first prompt.
 */
title: string | null, cwd: string, updated: string, 
/**
 * Of a search: the text around the first match. Otherwise null.
 */
excerpt: string | null, };

/**
 * Of `sessions show`.
 */
export type TranscriptOutput = { version: number, session: StoredSession, items: Array<TranscriptItem>, };

export type TranscriptItem = { "type": "prompt", text: string, } | { "type": "reply", text: string, } | { "type": "call", title: string, failed: boolean, };

/**
 * Of `stats`.
 */
export type StatsOutput = { version: number, 
/**
 * The first day that is counted.
 */
since: string, total: StatsTotals, 
/**
 * Oldest first, and only those with requests.
 */
days: Array<StatsRow>, 
/**
 * Most tokens first.
 */
models: Array<StatsRow>, 
/**
 * Most tokens first.
 */
projects: Array<StatsRow>, 
/**
 * What was left out, and why.
 */
warnings: Array<string>, };

export type StatsRow = { 
/**
 * The day, the model or the project's folder.
 */
name: string, requests: number, input: number, cache_read: number, cache_write: number, output: number, cost_usd: number, 
/**
 * Those that `cost_usd` lacks, because their model's price was unknown.
 */
unpriced_requests: number, };

/**
 * The four counts of tokens do not overlap.
 */
export type StatsTotals = { requests: number, input: number, cache_read: number, cache_write: number, output: number, cost_usd: number, 
/**
 * Those that `cost_usd` lacks, because their model's price was unknown.
 */
unpriced_requests: number, };

/**
 * Of `config list` and `config get`.
 */
export type ConfigOutput = { version: number, settings: Array<ConfigValue>, warnings: Array<string>, };

export type ConfigValue = { key: string, 
/**
 * Null if it may hold a secret.
 */
value: unknown, source: ConfigSource, 
/**
 * The file or the variable. Null for a default.
 */
place: string | null, state: ConfigState, };

export type ConfigSource = "default" | "user" | "project" | "environment";

export type ConfigState = "in_force" | "overridden" | "untrusted" | "ignored";

/**
 * The one document of `cowrite run --format json`.
 */
export type RunOutput = { version: number, 
/**
 * The model's last message, or what a slash command answered.
 */
answer: string, stop_reason: RunStop, exit_code: number, 
/**
 * Why `exit_code` is not 0.
 */
error: string | null, 
/**
 * Null if no session could be opened.
 */
session_id: string | null, 
/**
 * What the file tools changed, not commands or `/undo`. Relative to the current folder, if inside.
 */
changed_files: Array<string>, denied: Array<RunDenial>, 
/**
 * Of this run, with its sub-agents and summaries.
 */
usage: RunUsage, 
/**
 * Null if no model that was used has a known price.
 */
cost_usd: number | null, };

export type RunResult = { 
/**
 * The model's last message, or what a slash command answered.
 */
answer: string, stop_reason: RunStop, exit_code: number, 
/**
 * Why `exit_code` is not 0.
 */
error: string | null, 
/**
 * Null if no session could be opened.
 */
session_id: string | null, 
/**
 * What the file tools changed, not commands or `/undo`. Relative to the current folder, if inside.
 */
changed_files: Array<string>, denied: Array<RunDenial>, 
/**
 * Of this run, with its sub-agents and summaries.
 */
usage: RunUsage, 
/**
 * Null if no model that was used has a known price.
 */
cost_usd: number | null, };

export type RunStop = "done" | "denied" | "tool_failed" | "cancelled" | "step_limit" | "time_limit" | "cost_limit" | "output_limit" | "repeating" | "refusal" | "error";

/**
 * The four counts do not overlap.
 */
export type RunUsage = { input_tokens: number, cache_read_tokens: number, cache_write_tokens: number, output_tokens: number, };

/**
 * A call that would have asked. Either `mode` or `rule` would let it run.
 */
export type RunDenial = { tool: string, title: string, mode: string | null, 
/**
 * A line for the settings.
 */
rule: string | null, };

/**
 * One line of `cowrite run --format jsonl`. Later releases may add types.
 */
export type RunLine = { version: number, } & ({ "type": "session", session_id: string, model: string | null, mode: string, } | { "type": "text", message: number, text: string, } | { "type": "thought", message: number, text: string, } | { "type": "notice", text: string, } | { "type": "call_started", id: string, tool: string, title: string, arguments: unknown, } | { "type": "call_finished", id: string, ok: boolean, output: string, } | { "type": "denied" } & RunDenial | { "type": "tasks", tasks: Array<RunTask>, } | { "type": "usage", model: string, usage: RunUsage, cost_usd: number | null, } | { "type": "result" } & RunResult);

export type RunEvent = { "type": "session", session_id: string, model: string | null, mode: string, } | { "type": "text", message: number, text: string, } | { "type": "thought", message: number, text: string, } | { "type": "notice", text: string, } | { "type": "call_started", id: string, tool: string, title: string, arguments: unknown, } | { "type": "call_finished", id: string, ok: boolean, output: string, } | { "type": "denied" } & RunDenial | { "type": "tasks", tasks: Array<RunTask>, } | { "type": "usage", model: string, usage: RunUsage, cost_usd: number | null, } | { "type": "result" } & RunResult;

export type RunTask = { content: string, 
/**
 * `pending`, `in_progress` or `completed`.
 */
status: string, };

/**
 * The one document of `cowrite verify --json`.
 */
export type VerifyOutput = { version: number, passed: boolean, checks: Array<VerifyCheck>, };

export type VerifyCheck = { 
/**
 * `build`, `lint` or `test`.
 */
kind: string, command: string, 
/**
 * Where it runs, as an absolute path.
 */
folder: string, verdict: VerifyVerdict, 
/**
 * Null if it was skipped, or died of a signal.
 */
exit_code: number | null, };

export type VerifyVerdict = "passed" | "failed" | "skipped";

/**
 * The one document of `cowrite review --json`.
 */
export type ReviewOutput = { version: number, 
/**
 * The review came to an end, and no finding reaches `--fail-on`.
 */
passed: boolean, findings: Array<ReviewFinding>, 
/**
 * The model's last message, or what a slash command answered.
 */
answer: string, stop_reason: RunStop, exit_code: number, 
/**
 * Why `exit_code` is not 0.
 */
error: string | null, 
/**
 * Null if no session could be opened.
 */
session_id: string | null, 
/**
 * What the file tools changed, not commands or `/undo`. Relative to the current folder, if inside.
 */
changed_files: Array<string>, denied: Array<RunDenial>, 
/**
 * Of this run, with its sub-agents and summaries.
 */
usage: RunUsage, 
/**
 * Null if no model that was used has a known price.
 */
cost_usd: number | null, };

export type ReviewFinding = { 
/**
 * As the model gave it.
 */
path: string, line: number, severity: ReviewSeverity, message: string, };

export type ReviewSeverity = "low" | "medium" | "high";

/**
 * The one JSON document that a `cowrite graph` command prints.
 */
export type GraphOutput = { version: number, 
/**
 * The project's folder, as an absolute path.
 */
root: string, 
/**
 * Why the answer may be incomplete. Usually empty.
 */
warnings: Array<string>, } & ({ "type": "build", files: number, definitions: number, } | { "type": "find", definitions: Array<GraphSymbol>, } | { "type": "callers", subjects: Array<GraphCallers>, } | { "type": "callees", subjects: Array<GraphCallees>, } | { "type": "impact", subjects: Array<GraphImpact>, } | { "type": "overview", files: Array<GraphFile>, } | { "type": "view", path: string, } | { "type": "error", message: string, candidates: Array<GraphSymbol>, });

export type GraphAnswer = { "type": "build", files: number, definitions: number, } | { "type": "find", definitions: Array<GraphSymbol>, } | { "type": "callers", subjects: Array<GraphCallers>, } | { "type": "callees", subjects: Array<GraphCallees>, } | { "type": "impact", subjects: Array<GraphImpact>, } | { "type": "overview", files: Array<GraphFile>, } | { "type": "view", path: string, } | { "type": "error", message: string, candidates: Array<GraphSymbol>, };

/**
 * A definition, or with the kind `file` a whole file.
 */
export type GraphSymbol = { name: string, 
/**
 * With the types and modules around it in its file: `Table.insert`.
 */
qualified_name: string, 
/**
 * Such as `class`, `method` or `key`. More may be added.
 */
kind: string, signature: string, path: string, 
/**
 * Where its name is.
 */
line: number, column: number, };

/**
 * A place where a name or a path is used.
 */
export type GraphUse = { path: string, line: number, column: number, 
/**
 * The qualified name of the definition around it; null at the top level of a file.
 */
within: string | null, };

export type GraphCallers = { symbol: GraphSymbol, resolved: Array<GraphUse>, 
/**
 * Uses of a method that this one overrides, which may reach it at run time.
 */
dispatched: Array<GraphUse>, 
/**
 * Uses of the same name that could not be bound.
 */
possible: Array<GraphUse>, };

export type GraphCallees = { symbol: GraphSymbol, resolved: Array<GraphDependency>, 
/**
 * The names of calls that could not be bound, though the project defines something so named.
 */
possible: Array<string>, };

export type GraphDependency = { symbol: GraphSymbol, uses: Array<GraphUse>, };

export type GraphImpact = { symbol: GraphSymbol, 
/**
 * Its subtypes, or the methods that override it.
 */
implementations: Array<GraphSymbol>, 
/**
 * Whatever uses it, at any distance, nearest first.
 */
resolved: Array<GraphAffected>, 
/**
 * Uses of its name that could not be bound. They are not followed further.
 */
possible: Array<GraphUse>, };

export type GraphAffected = { symbol: GraphSymbol, 
/**
 * 1 for a direct user.
 */
distance: number, 
/**
 * Whether its last step is a use of an overridden method.
 */
dispatched: boolean, };

export type GraphFile = { path: string, definitions: number, 
/**
 * The other files that use it or link to it, sorted.
 */
used_by: Array<string>, };

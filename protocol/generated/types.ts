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
 * What a language server says as soon as it accepts a connection.
 */
export type Greeting = { version: number, editor: EditorIdentity, 
/**
 * The real paths of the projects that the editor has open.
 */
roots: Array<string>, };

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
export type Request = { "method": "buffers", roots: Array<string>, } | { "method": "edit", path: string, revision: number, text: string, };

/**
 * A language server's answer to a request.
 */
export type Reply = { "result": "buffers", buffers: Array<OpenBuffer>, } | { "result": "applied" } | { "result": "moved" } | { "result": "refused", reason: string, } | { "result": "unknown" };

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

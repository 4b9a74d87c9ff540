// Generated from protocol/src. Do not edit.

/**
 * `_meta.cowrite` of the response to `session/request_permission`.
 */
export type PermissionMeta = { 
/**
 * Why the user rejected the call. The model is told, and the turn goes on.
 */
reason?: string, };

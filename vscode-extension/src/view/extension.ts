/** The view's line to the extension. */
import type { FromView, ToView } from "../shared/messages";

export interface KeptText {
  text: string;
  revision: number;
}

const api = acquireVsCodeApi<KeptText>();

export function post(message: FromView): void {
  api.postMessage(message);
}

/** Returns the function that stops listening. */
export function listen(listener: (message: ToView) => void): () => void {
  const receive = (event: MessageEvent<ToView>) => listener(event.data);
  window.addEventListener("message", receive);
  return () => window.removeEventListener("message", receive);
}

/**
 * VS Code keeps this copy itself, so it outlives an extension host that has gone. But it writes it
 * only every few seconds, so after a browser's reload it can be older than the extension's.
 */
export function keepText(kept: KeptText): void {
  api.setState(kept);
}

export function keptText(): KeptText {
  return api.getState() ?? { text: "", revision: 0 };
}

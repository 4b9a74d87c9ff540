/** The view's line to the extension. */
import type { FromView, ToView } from "../shared/messages";

const api = acquireVsCodeApi<{ draftText: string }>();

export function post(message: FromView): void {
  api.postMessage(message);
}

/** Returns the function that stops listening. */
export function listen(listener: (message: ToView) => void): () => void {
  const receive = (event: MessageEvent<ToView>) => listener(event.data);
  window.addEventListener("message", receive);
  return () => window.removeEventListener("message", receive);
}

/** VS Code keeps this copy itself, so it outlives an extension host that has gone. */
export function keepText(draftText: string): void {
  api.setState({ draftText });
}

export function keptText(): string {
  return api.getState()?.draftText ?? "";
}

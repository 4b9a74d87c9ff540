/** Moves the keyboard's focus. Only something that the user did may call these. */

export function focusComposer(): void {
  document.getElementById("message")?.focus();
}

/** Goes to the first approval or question that waits, and says whether there was one. */
export function focusRequest(): boolean {
  const control = document.querySelector<HTMLElement>(
    ".approval button, .question :is(input, button)",
  );
  control?.focus();
  return control !== null;
}

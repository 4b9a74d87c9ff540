// The parts of the window that tests of the chat look at.

export function onScreen(world) {
  const { page, chat } = world;
  const log = chat.getByRole("log", { name: "Conversation" });
  const button = (name) => chat.getByRole("button", { name, exact: true });
  return {
    log,
    button,
    message: chat.getByRole("textbox", { name: "Message" }),
    tab: (name) => page.locator(".tabs-container").getByRole("tab", { name }),
    toast: (hasText) => page.locator(".notification-toast", { hasText }),
    status: (note) => page.locator(".statusbar").getByRole("button", { name: `Cowrite: ${note}` }),

    async turnEnds(reply) {
      await log.getByText(reply).waitFor();
      await button("Stop").waitFor({ state: "hidden" });
    },

    /** What the model was last sent beyond its own latest reply, as JSON. */
    async lastSent() {
      const { messages } = (await world.requests()).at(-1);
      const reply = messages.findLastIndex(({ role }) => role !== "user" && role !== "tool");
      return JSON.stringify(messages.slice(reply + 1));
    },
  };
}

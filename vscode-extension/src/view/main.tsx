/** The chat view's entry: lays out its parts, and tells the extension when it can be drawn on. */
import "@vscode/codicons/dist/codicon.css";
import "./styles/base.css";
import "./styles/conversation.css";
import "./styles/markdown.css";
import "./styles/composer.css";
import { render, type VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { awaitsApproval, useChat } from "./chat";
import { Composer } from "./composer";
import { Conversation } from "./conversation";
import { post } from "./extension";
import { focusComposer, focusRequest } from "./focus";
import { Announcer, PhaseView } from "./phases";
import { QuestionForm } from "./question";
import { Changes, Plan } from "./trays";

function View(): VNode {
  const chat = useChat();
  const { entries, state, focus } = chat;
  const [sent, setSent] = useState(0);
  const waiting = state.questions.length > 0 || entries.some(awaitsApproval);

  useLayoutEffect(() => post({ type: "ready" }), []);
  useLayoutEffect(() => {
    if (focus && !(focus.target === "approval" && focusRequest())) focusComposer();
  }, [focus]);

  return (
    <>
      <Conversation key={chat.generation} entries={entries} waiting={waiting} sent={sent}>
        {state.questions.map((question) => (
          <QuestionForm key={question.id} {...question} />
        ))}
        <PhaseView state={state} empty={entries.length === 0} waiting={waiting} />
      </Conversation>
      <div class="dock">
        {state.plan.length > 0 && <Plan plan={state.plan} />}
        {state.changes.length > 0 && (
          <Changes changes={state.changes} working={state.phase.kind === "working"} />
        )}
        <Composer
          state={state}
          waiting={waiting}
          lastPrompt={entries.findLast(({ kind }) => kind === "prompt")?.text}
          onSent={() => setSent(sent + 1)}
        />
      </div>
      <Announcer {...chat} />
    </>
  );
}

const root = document.getElementById("root");
if (root) render(<View />, root);

/** What the view says besides the conversation: the welcome, the empty chat, progress, a problem. */
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ChatState } from "../shared/messages";
import { awaitsApproval, type Chat } from "./chat";
import { Icon, RemedyButton } from "./controls";
import { reveal } from "./plain-text";

function Progress({ text }: { text: string }): VNode {
  return (
    <p class="progress muted">
      <Icon name="loading" />
      {text}
    </p>
  );
}

function Welcome(): VNode {
  return (
    <div class="intro">
      <h1>Welcome to Cowrite</h1>
      <p>Connect a model to begin: a provider's API key, or a model that runs on your machine.</p>
      <RemedyButton id="signIn" label="Sign in" />
    </div>
  );
}

function Empty({ folder }: { folder?: string }): VNode {
  return (
    <div class="intro">
      <h1>{folder ? `New chat in ${folder}` : "New chat"}</h1>
      <p>Cowrite sees your unsaved text, and knows who calls what.</p>
      <dl>
        <dt>
          <kbd>@</kbd>
        </dt>
        <dd>Add a file or a symbol</dd>
        <dt>
          <kbd>/</kbd>
        </dt>
        <dd>Run a command</dd>
        <dt>
          <kbd>Shift+Enter</kbd>
        </dt>
        <dd>Start a new line</dd>
      </dl>
    </div>
  );
}

export function PhaseView(props: {
  state: ChatState;
  empty: boolean;
  waiting: boolean;
}): VNode | null {
  const { phase, folder } = props.state;
  switch (phase.kind) {
    case "starting":
      return <Progress text="Starting…" />;
    case "working":
      return props.waiting ? null : <Progress text="Working…" />;
    case "welcome":
      return <Welcome />;
    case "ready":
      return props.empty ? <Empty folder={folder} /> : null;
    case "problem":
      return (
        <div class="notice error problem" role="alert">
          <Icon name="error" />
          <div>
            <p class="verbatim">{phase.message}</p>
            <RemedyButton {...phase.remedy} />
          </div>
        </div>
      );
  }
}

/** Tells a screen reader that a turn began, what it waits for, and how it ended. */
export function Announcer({ entries, state }: Chat): VNode {
  const [said, say] = useState("");
  const began = useRef(false);
  const working = state.phase.kind === "working";
  const approval = entries.find(awaitsApproval);
  const question = state.questions[0];
  useEffect(() => {
    const last = entries.at(-1);
    const ending = last?.kind === "message" || last?.kind === "notice" ? last.text : "";
    if (approval) say(`Approval needed: ${reveal(approval.title)}`);
    else if (question) say(`Question: ${question.message}`);
    else if (working) say("Cowrite is working.");
    else say(began.current ? `Cowrite has finished. ${ending}` : "");
    began.current = working;
  }, [working, approval?.id, question?.id]);
  // As a label, the reply is spoken without being on the page twice for Find and Select All.
  return (
    <div class="unseen" role="status">
      {said && <span key={said} role="img" aria-label={said} />}
    </div>
  );
}

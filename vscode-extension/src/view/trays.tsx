/** What stays in sight above the composer: the plan, and the files that the turn changed. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ChatState } from "../shared/messages";
import { Fold, Icon, LineCounts } from "./controls";
import { post } from "./extension";
import { count } from "./plain-text";

const STEPS = {
  pending: { name: "circle-large", label: "To do" },
  in_progress: { name: "arrow-circle-right", label: "In progress" },
  completed: { name: "pass", label: "Done" },
};

export function Plan({ plan }: Pick<ChatState, "plan">): VNode {
  const [chosen, choose] = useState<boolean>();
  const done = plan.filter(({ status }) => status === "completed").length;
  const open = chosen ?? done < plan.length;
  const current = plan.find(({ status }) => status === "in_progress");
  return (
    <section class="tray" aria-label="Plan">
      <div class="row">
        <Fold open={open} onToggle={choose}>
          <span class="title">{!open && current ? `Plan: ${current.text}` : "Plan"}</span>
        </Fold>
        <span class="muted small">
          {done} of {plan.length}
        </span>
      </div>
      {open && (
        <ol>
          {plan.map(({ text, status }, index) => (
            <li key={index} class={`step ${status}`}>
              <Icon {...STEPS[status]} />
              {text}
            </li>
          ))}
        </ol>
      )}
    </section>
  );
}

export function Changes(props: Pick<ChatState, "changes"> & { working: boolean }): VNode {
  const { changes, working } = props;
  const [open, setOpen] = useState(true);
  return (
    <section class="tray" aria-label="Changed files">
      <div class="row">
        <Fold open={open} onToggle={setOpen}>
          <span class="title">{count(changes.length, "file")} changed</span>
        </Fold>
        <button class="button quiet" onClick={() => post({ type: "openChanges" })}>
          Review
        </button>
        <button
          class="button quiet"
          disabled={working}
          title={working ? "Stop the turn first" : "Undo this turn's changes"}
          onClick={() => post({ type: "undoChanges" })}
        >
          Undo
        </button>
      </div>
      {open && (
        <ul>
          {changes.map(({ path, label, added, removed }) => (
            <li key={path} class="row">
              <button
                class="link"
                title={`Show the changes to ${label}`}
                onClick={() => post({ type: "openChanges", path })}
              >
                {label}
              </button>
              <LineCounts added={added} removed={removed} />
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}

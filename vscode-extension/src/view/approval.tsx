/** The choices under a call that waits. They never take the focus, and have no bare-key shortcuts. */
import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import type { ApprovalOption } from "../shared/messages";
import { post } from "./extension";
import { focusComposer } from "./focus";
import { reveal } from "./plain-text";

const LABELS: Record<ApprovalOption["kind"], string> = {
  allow_once: "Allow once",
  allow_always: "Allow always",
  reject_once: "Reject",
  reject_always: "Never allow",
};

export function Approval({ call, options }: { call: string; options: ApprovalOption[] }): VNode {
  const [reason, setReason] = useState("");
  const scopeId = useId();
  const always = options.find(({ kind }) => kind === "allow_always");
  const reject = options.find(({ kind }) => kind === "reject_once");

  function decide({ id, kind }: ApprovalOption) {
    const why = kind.startsWith("reject") && reason.trim();
    post({ type: "decide", call, option: id, ...(why ? { reason: why } : {}) });
    focusComposer();
  }

  return (
    <div
      class="approval"
      role="group"
      aria-label="Approval"
      onKeyDown={(event) => event.key === "Escape" && focusComposer()}
    >
      <div class="actions">
        {options.map((option) => (
          <button
            key={option.id}
            class={option.kind === "allow_once" ? "button primary" : "button"}
            aria-describedby={option === always ? scopeId : undefined}
            // The second half of a double click could land on the next approval.
            onClick={(event) => event.detail <= 1 && decide(option)}
          >
            {LABELS[option.kind]}
          </button>
        ))}
      </div>
      {always && (
        <p id={scopeId} class="muted small">
          {reveal(always.name)}
        </p>
      )}
      {reject && (
        <input
          type="text"
          aria-label="Reason"
          placeholder="Reason to reject (optional)"
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.isComposing) return;
            event.preventDefault();
            decide(reject);
          }}
        />
      )}
    </div>
  );
}

/** A question from the agent or an MCP server, as a form. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Answer, Field, Question } from "../shared/messages";
import { post } from "./extension";
import { focusComposer } from "./focus";
import { reveal } from "./plain-text";

function Input({ field }: { field: Field }): VNode {
  const { name, title, description, required, type, initial } = field;
  const hint = description && <span class="muted small">{description}</span>;
  if (type === "boolean") {
    return (
      <label class="choice">
        <input type="checkbox" name={name} defaultChecked={initial === true} />
        <span>
          {title} {hint}
        </span>
      </label>
    );
  }
  if (type === "text" || type === "number") {
    const shared = { name, required, defaultValue: initial?.toString() };
    return (
      <label class="field">
        {title} {hint}
        {type === "text" ? (
          <input type="text" autocomplete="off" {...shared} />
        ) : (
          <input type="number" step="any" {...shared} />
        )}
      </label>
    );
  }
  return (
    <fieldset class="field">
      <legend>{title}</legend>
      {hint}
      {field.choices?.map((choice) => {
        const { value } = choice;
        const shared = { name, value, defaultChecked: [initial].flat().includes(value) };
        return (
          <label key={value} class="choice">
            {type === "one" ? (
              <input type="radio" required={required} {...shared} />
            ) : (
              <input type="checkbox" {...shared} />
            )}
            {choice.name}
          </label>
        );
      })}
    </fieldset>
  );
}

/** A field that was left blank has no answer. */
function read({ name, type }: Field, form: FormData): Answer | undefined {
  const values = form.getAll(name).filter((value) => typeof value === "string");
  if (type === "boolean") return values.length > 0;
  if (!values[0]) return undefined;
  if (type === "many") return values;
  return type === "number" ? Number(values[0]) : values[0];
}

export function QuestionForm({ id, message, fields, url }: Question): VNode {
  const [missing, setMissing] = useState<Field>();

  function reply(answers?: Record<string, Answer>) {
    post({ type: "answer", question: id, answers });
    focusComposer();
  }

  function submit(form: FormData) {
    const blank = fields.find((field) => field.required && read(field, form) === undefined);
    setMissing(blank);
    if (blank) return;
    const answers = fields.flatMap((field) => {
      const answer = read(field, form);
      return answer === undefined ? [] : [[field.name, answer] as const];
    });
    reply(Object.fromEntries(answers));
  }

  return (
    <form
      class="question card waiting"
      aria-label="Question"
      onSubmit={(event) => {
        event.preventDefault();
        submit(new FormData(event.currentTarget));
      }}
    >
      <p class="verbatim">{message}</p>
      {url && <code>{reveal(url)}</code>}
      {fields.map((field) => (
        <Input key={field.name} field={field} />
      ))}
      {missing && (
        <p class="invalid" role="alert">
          “{missing.title}” needs an answer.
        </p>
      )}
      <div class="actions">
        <button class="button primary">{url ? "Open in browser" : "Answer"}</button>
        <button class="button" type="button" onClick={() => reply()}>
          Decline
        </button>
      </div>
    </form>
  );
}

/** The pickers and the context meter under the text box. */
import type { VNode } from "preact";
import type { ChatState, Picker } from "../shared/messages";
import { Icon } from "./controls";
import { post } from "./extension";

const NEARLY_FULL = 85;
const compact = new Intl.NumberFormat("en", { notation: "compact" });

export function PickerView({ id, name, value, choices }: Picker): VNode {
  const current = choices.find((choice) => choice.value === value);
  const groups = [...new Set(choices.map(({ group }) => group))];
  const options = (group?: string) =>
    choices
      .filter((choice) => choice.group === group)
      .map((choice) => (
        <option key={choice.value} value={choice.value} title={choice.description}>
          {choice.name}
        </option>
      ));
  return (
    <span class="picker" title={`${name}: ${current?.description ?? current?.name ?? value}`}>
      {/* A select is as wide as its longest option, so it lies unseen over the chosen one. */}
      <span class="clipped" aria-hidden="true">
        {current?.name ?? value}
      </span>
      <Icon name="chevron-down" />
      <select
        aria-label={name}
        value={value}
        onChange={(event) => post({ type: "pick", picker: id, value: event.currentTarget.value })}
      >
        {groups.map((group) =>
          group ? (
            <optgroup key={group} label={group}>
              {options(group)}
            </optgroup>
          ) : (
            options(group)
          ),
        )}
      </select>
    </span>
  );
}

export function Usage({ used, size, cost }: NonNullable<ChatState["usage"]>): VNode {
  const percent = size > 0 ? Math.min(100, Math.round((used / size) * 100)) : 0;
  const tokens = `${compact.format(used)} of ${compact.format(size)} tokens`;
  return (
    <span class={percent >= NEARLY_FULL ? "usage small full" : "usage small"}>
      <span
        role="meter"
        aria-label="Context used"
        aria-valuenow={percent}
        aria-valuetext={tokens}
        title={`Context: ${tokens}`}
      >
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <circle cx="8" cy="8" r="6" opacity="0.3" />
          <circle cx="8" cy="8" r="6" pathLength={100} stroke-dasharray={`${percent} 100`} />
        </svg>
        {percent}%
      </span>
      {cost && <span title="The cost of this chat">{money(cost.amount, cost.currency)}</span>}
    </span>
  );
}

function money(amount: number, currency: string): string {
  const figure = amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2);
  return currency === "USD" ? `$${figure}` : `${figure} ${currency}`;
}

/** Small parts that the rest of the view is made of. */
import type { ComponentChildren, VNode } from "preact";
import type { Attachment, FileLink, Remedy } from "../shared/messages";
import { post } from "./extension";
import { reveal } from "./plain-text";

/** A codicon. Without a label it is decoration. */
export function Icon({ name, label }: { name: string; label?: string }): VNode {
  const classes = `codicon codicon-${name}`;
  if (!label) return <span class={classes} aria-hidden="true" />;
  return <span class={classes} role="img" aria-label={label} title={label} />;
}

export function IconButton(props: { icon: string; label: string; onClick: () => void }): VNode {
  const { icon, label, onClick } = props;
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

/** The button that opens and closes what follows it. */
export function Fold(props: {
  open: boolean;
  onToggle: (open: boolean) => void;
  children: ComponentChildren;
}): VNode {
  const { open, onToggle, children } = props;
  return (
    <button class="fold" aria-expanded={open} onClick={() => onToggle(!open)}>
      {children}
      <Icon name={open ? "chevron-down" : "chevron-right"} />
    </button>
  );
}

export function FileButton({ path, label, line }: FileLink): VNode {
  const name = reveal(line ? `${label}:${line}` : label);
  return (
    <button class="link" title={name} onClick={() => post({ type: "openFile", path, line })}>
      {name}
    </button>
  );
}

export function RemedyButton({ id, label }: Remedy): VNode {
  return (
    <button class="button primary" onClick={() => post({ type: "remedy", id })}>
      {label}
    </button>
  );
}

export function LineCounts({ added, removed }: { added: number; removed: number }): VNode {
  return (
    <span class="counts" role="img" aria-label={`${added} added, ${removed} removed`}>
      <span class="added">+{added}</span> <span class="removed">−{removed}</span>
    </span>
  );
}

export function Chip(props: { attachment: Attachment; onRemove?: () => void }): VNode {
  const { attachment, onRemove } = props;
  const { label } = attachment;
  return (
    <li class="chip" title={label}>
      {attachment.kind === "image" ? (
        <img alt="" src={`data:${attachment.mimeType};base64,${attachment.base64}`} />
      ) : (
        <Icon name={attachment.kind === "file" ? "file" : "selection"} />
      )}
      {attachment.kind === "file" ? (
        <button
          class="clipped"
          onClick={() =>
            post({ type: "openFile", path: attachment.path, line: attachment.lines?.[0] })
          }
        >
          {label}
        </button>
      ) : (
        <span class="clipped">{label}</span>
      )}
      {onRemove && <IconButton icon="close" label={`Remove ${label}`} onClick={onRemove} />}
    </li>
  );
}

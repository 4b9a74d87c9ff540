/** Drafts as ACP content blocks, and back again for a replay. */

import type { ContentBlock } from "@agentclientprotocol/sdk";
import { basename } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Attachment, Draft } from "../shared/messages";

export function toBlocks({ text, attachments }: Draft): ContentBlock[] {
  const typed: ContentBlock[] = text.trim() ? [{ type: "text", text }] : [];
  return [...typed, ...attachments.map(toBlock)];
}

function toBlock(attachment: Attachment): ContentBlock {
  switch (attachment.kind) {
    case "file": {
      const range = attachment.lines ? `#L${attachment.lines.join("-")}` : "";
      const uri = pathToFileURL(attachment.path).href + range;
      return { type: "resource_link", uri, name: attachment.label };
    }
    case "text":
      return { type: "resource", resource: { uri: attachment.uri, text: attachment.text } };
    case "image":
      return { type: "image", mimeType: attachment.mimeType, data: attachment.base64 };
  }
}

export function toDraft(block: ContentBlock): Draft {
  if (block.type === "text") return { text: block.text, attachments: [] };
  const attachment = toAttachment(block);
  return { text: "", attachments: attachment ? [attachment] : [] };
}

function toAttachment(block: ContentBlock): Attachment | undefined {
  if (block.type === "image") {
    return { kind: "image", label: "Image", mimeType: block.mimeType, base64: block.data };
  }
  if (block.type === "resource" && "text" in block.resource) {
    const { uri, text } = block.resource;
    return { kind: "text", label: basename(uri), uri, text };
  }
  if (block.type !== "resource_link") return undefined;
  const { uri, name: label } = block;
  const [, first, last = first] = /#L(\d+)(?:[-:]L?(\d+))?$/.exec(uri) ?? [];
  try {
    const path = fileURLToPath(uri);
    return { kind: "file", label, path, lines: first ? [Number(first), Number(last)] : undefined };
  } catch {
    // Other editors link to things that are not files.
    return { kind: "text", label, uri, text: uri };
  }
}

export function joinDrafts(first: Draft, second: Draft): Draft {
  const all = [...first.attachments, ...second.attachments];
  return {
    text: [first.text, second.text].filter(Boolean).join("\n"),
    attachments: [...new Map(all.map((it) => [JSON.stringify(it), it])).values()],
  };
}

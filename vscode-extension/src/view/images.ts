/** Turns a pasted or dropped file into an attachment. */
import type { Attachment } from "../shared/messages";

const TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const LARGEST_MB = 5;

/** Fails with a message for the user. */
export async function readImage(file: File): Promise<Attachment> {
  const { name, type, size } = file;
  if (!TYPES.includes(type)) {
    throw new Error(`${name} is not a PNG, JPEG, GIF or WebP image. Type @ to attach a file.`);
  }
  if (size > LARGEST_MB * 1024 * 1024) {
    throw new Error(`${name} is over ${LARGEST_MB} MB. Crop it or scale it down.`);
  }
  const url = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(`${name} could not be read. Copy it again.`));
    reader.readAsDataURL(file);
  });
  return { kind: "image", label: name, mimeType: type, base64: url.slice(url.indexOf(",") + 1) };
}

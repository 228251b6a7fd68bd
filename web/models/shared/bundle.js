// Reads a .pagelm file: an uncompressed USTAR tar, which begins with its first member's name.

export const MAGIC = "pagelm-model.json";

const BLOCK = 512;

export async function isBundle(blob) {
  return (await blob.slice(0, MAGIC.length).text()) === MAGIC;
}

/** The members by name, as slices of `blob`. Only their headers are read. */
export async function readBundle(blob) {
  const members = new Map();
  for (let offset = 0; ; ) {
    const header = new Uint8Array(await blob.slice(offset, offset + BLOCK).arrayBuffer());
    if (header.length < BLOCK) throw new Error("The model's file is incomplete.");
    if (header.every((byte) => byte === 0)) return members;
    const [name, digits] = [field(header, 0, 100), field(header, 124, 12)];
    if (field(header, 257, 5) !== "ustar" || !/^[0-7]+$/.test(digits)) {
      throw new Error("The model's file is damaged.");
    }
    const [start, size] = [offset + BLOCK, parseInt(digits, 8)];
    members.set(name, blob.slice(start, start + size));
    offset = start + Math.ceil(size / BLOCK) * BLOCK;
  }
}

function field(header, start, length) {
  return new TextDecoder().decode(header.subarray(start, start + length)).split("\0")[0];
}

// Reads a binary's platform from its header.

/** @type {Record<number, string>} */
const machines = { 62: "amd64", 183: "arm64", 34404: "amd64", 43620: "arm64", 16777223: "amd64", 16777228: "arm64" };

/**
 * @param {Buffer} binary
 * @returns {string} such as linux-amd64, or darwin-all for a universal binary
 */
export function platformOf(binary) {
  if (binary.toString("latin1", 0, 4) === "\x7fELF") return `linux-${machines[binary.readUInt16LE(18)]}`;
  if (binary.toString("latin1", 0, 2) === "MZ")
    return `windows-${machines[binary.readUInt16LE(binary.readUInt32LE(0x3c) + 4)]}`;
  if (binary.readUInt32LE(0) === 0xfeedfacf) return `darwin-${machines[binary.readUInt32LE(4)]}`;
  if (binary.readUInt32BE(0) !== 0xcafebabe) return "unknown";
  const slices = Array.from({ length: binary.readUInt32BE(4) }, (_, i) =>
    platformOf(binary.subarray(binary.readUInt32BE(16 + 20 * i))),
  );
  return slices.sort().join() === "darwin-amd64,darwin-arm64" ? "darwin-all" : "unknown";
}

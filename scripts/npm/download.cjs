// Fetches a release's binary once, checks it against the package's own checksum, and keeps it.
const { createHash } = require("node:crypto");
const { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } = require("node:fs");
const { homedir } = require("node:os");
const { basename, join } = require("node:path");
const { gunzipSync } = require("node:zlib");

/**
 * @param {{ url: string, sha256: string }} release
 * @param {string} program
 */
exports.download = async ({ url, sha256 }, program) => {
  const dir = join(homedir(), ".mcp-sqlserver", "bin", sha256.slice(0, 16));
  const path = join(dir, program);
  if (existsSync(path)) return path;

  const mirror = process.env.MSSQL_MCP_DOWNLOAD_URL;
  const from = mirror ? `${mirror.replace(/\/$/, "")}/${basename(url)}` : url;
  console.error(`mcp-sqlserver: the platform's package is not installed; fetching ${from}`);
  const advice = "Install again with optional packages (npm install --include=optional).";
  let binary;
  try {
    const response = await fetch(from, { signal: AbortSignal.timeout(300_000) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    binary = gunzipSync(await response.arrayBuffer(), { maxOutputLength: 200 << 20 });
  } catch (error) {
    const { message, cause } = /** @type {Error & { cause?: Error }} */ (error);
    throw new Error(`the download failed (${cause?.message ?? message}). ${advice}`);
  }
  if (createHash("sha256").update(binary).digest("hex") !== sha256) {
    throw new Error(`the download does not match its checksum, and was not kept. ${advice}`);
  }
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  // Another launcher may be doing the same, and must never find half a file.
  const partial = `${path}.${process.pid}`;
  writeFileSync(partial, binary, { mode: 0o700 });
  if (existsSync(path)) rmSync(partial);
  else renameSync(partial, path);
  return path;
};

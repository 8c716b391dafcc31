// What a release holds, and where GoReleaser leaves it.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readJSON, root } from "../lib/project.js";

export const project = readJSON(join(root, "package.json"));
export const repository = "https://github.com/sqlfleet/mcp-sqlserver";
export const registryName = "io.github.sqlfleet/mcp-sqlserver";
export const dist = join(root, "dist");

/** @typedef {{ os: string, arch: string }} Target  in Go's words */

export const targets = [
  ["linux", "linux"],
  ["darwin", "darwin"],
  ["windows", "win32"],
].flatMap(([os, platform]) => [
  { os, arch: "amd64", platform, cpu: "x64" },
  { os, arch: "arm64", platform, cpu: "arm64" },
]);

export const universal = { os: "darwin", arch: "all" };

/** Windows on Arm runs the amd64 build: a manifest cannot choose by processor. */
export const bundleTargets = [universal, ...targets.filter((t) => t.os === "linux"), { os: "windows", arch: "amd64" }];

export const host = /** @type {(typeof targets)[0]} */ (
  targets.find((t) => t.platform === process.platform && t.cpu === process.arch)
);

/** @param {Target} target */
export function programName({ os }) {
  return os === "windows" ? "mcp-sqlserver.exe" : "mcp-sqlserver";
}

/** @param {Target} target */
export function builtBinary(target) {
  const folder = new RegExp(`^(mcp-sqlserver|universal)_${target.os}_${target.arch}(_v[\\d.]+)?$`);
  const found = readdirSync(dist).find((name) => folder.test(name));
  if (!found) throw new Error(`GoReleaser built nothing for ${target.os}/${target.arch}`);
  return join(dist, found, programName(target));
}

/** @param {Target} target */
export function bareName({ os, arch }) {
  return `mcp-sqlserver_${os}_${arch}.gz`;
}

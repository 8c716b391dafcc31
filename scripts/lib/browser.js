// Drives pages in the system's Chromium.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { root } from "./project.js";

export const chromiumPath =
  process.env.CHROMIUM ??
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((dir) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(dir, name)))
    .find(existsSync);

export const noChromium = !chromiumPath && "put Chromium on the PATH, or its path in CHROMIUM";
export const editorURL = pathToFileURL(join(root, "web/connections.html")).href;

export async function launchChromium() {
  const { chromium } = await import("playwright-core");
  // The flag gives a file:// page its private file system, where tests get real file handles.
  return chromium.launch({ executablePath: chromiumPath, args: ["--allow-file-access-from-files"] });
}

/**
 * A connections file with n entries in groups of 25.
 * @param {number} n
 */
export function manyConnections(n) {
  const connections = Array.from({ length: n }, (_, i) => ({
    name: `client${Math.floor(i / 25)}-db${i}`,
    connectionGroup: `Client ${Math.floor(i / 25)}`,
    description: "Line-of-business database",
    server: `sql${i}.example\\PROD`,
    database: `App${i}`,
    user: "reader",
    password: "${env:PW}",
    readOnly: true,
  }));
  return JSON.stringify({ connections }, null, 2);
}

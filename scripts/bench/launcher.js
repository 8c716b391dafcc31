// The start through the npm launcher, as installed. npx's own time is the same for any package.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { exe, root, startTestServer } from "../lib/project.js";
import { timeStarts } from "./compare.js";
import { binary, fleetServer, workDir } from "./contenders.js";
import { figure, table } from "./report.js";

/**
 * @param {import("./contenders.js").Contender} nodeServer
 * @param {string} node
 */
export async function launcher(nodeServer, node) {
  const dir = join(workDir, "package");
  const script = "scripts/npm/launcher.cjs";
  for (const file of ["package.json", script]) cpSync(join(root, file), join(dir, file));
  cpSync(binary, join(dir, `bin/mcp-sqlserver${exe}`));
  const server = await startTestServer();
  const [own, theirs] = await timeStarts(
    [fleetServer("Launcher", [node, join(dir, script)]), nodeServer],
    server.entry,
  );
  server.stop();
  table(
    "Through the npm launcher",
    ["", "Ours", "Node server", "Ratio"],
    [["Start to tools/list, ms", ...[own, theirs, theirs / own].map(figure)]],
  );
}

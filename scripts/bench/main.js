// npm run bench -- [--node PATH] [SECTION...]
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { audit } from "./audit.js";
import { compare, timeStarts } from "./compare.js";
import { binary, fleetServer, ours, peers } from "./contenders.js";
import { editor } from "./editor.js";
import { faults } from "./faults.js";
import { fleet } from "./fleet.js";
import { http } from "./http.js";
import { launcher } from "./launcher.js";
import { withLiveDatabase } from "./live.js";
import { pace } from "./pace.js";
import { plans } from "./plans.js";
import { figure } from "./report.js";
import { everyTool } from "./tools.js";

const { values, positionals } = parseArgs({ options: { node: { type: "string" } }, allowPositionals: true });
const everyone = () => [ours, ...peers(values.node ?? process.execPath)];

/** @type {Record<string, () => Promise<void>>} */
const sections = {
  peers: () => compare(everyone()),
  live: async () => {
    if (process.env.MSSQL_TEST_CONNECTION) await withLiveDatabase((entry) => compare(everyone(), entry));
    else console.log("\nNo live figures: MSSQL_TEST_CONNECTION is not set.");
  },
  pace: () => pace(everyone(), [ours, ...peers(values.node ?? process.execPath, "postgres")]),
  launcher: () => launcher(everyone()[1], values.node ?? process.execPath),
  demo: async () => {
    const unused = { server: "127.0.0.1", port: 1, database: "", user: "u", password: "" };
    const [ms] = await timeStarts([fleetServer("Demo", [binary, "--demo"])], unused);
    console.log(`\nThe demo starts in ${figure(ms)} ms.`);
  },
  faults,
  editor,
  plans,
  fleet,
  audit,
  http: () => http(everyone()[2]),
  tools: everyTool,
};

console.log(`${cpus().length} cores of ${cpus()[0].model}, ${process.platform}. Times are medians.`);
for (const name of positionals.length > 0 ? positionals : Object.keys(sections)) {
  if (!Object.hasOwn(sections, name)) throw new Error(`The sections are: ${Object.keys(sections).join(", ")}`);
  await sections[name]();
}

// The scenarios of the official MCP conformance suite that need none of its own sample tools.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { goBuild, root, run, scratch, startHTTP } from "../lib/project.js";

const node = process.env.MSSQL_TEST_NODE22 ?? (Number.parseInt(process.versions.node, 10) >= 22 && process.execPath);
const scenarios = `server-initialize ping logging-set-level completion-complete tools-list resources-list prompts-list
  server-sse-multiple-streams dns-rebinding-protection`.split(/\s+/);

test("the MCP conformance suite", { skip: !node && "set MSSQL_TEST_NODE22 to a Node 22" }, async (t) => {
  const cwd = scratch("conformance");
  const { base, child } = await startHTTP([goBuild("./server", join(cwd, "server")), "--demo", "--no-auth"], {});
  t.after(() => child.kill());
  const suite = join(root, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
  for (const scenario of scenarios) {
    const output = run([node, suite, "server", "--url", `${base}/mcp`, "--scenario", scenario], { cwd });
    assert.match(output, /Passed: ([1-9])\/\1, 0 failed/, scenario);
  }
});

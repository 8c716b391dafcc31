// Runs every test, and names the ones that were skipped. With --live, only the live suite.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ensureModules, root } from "./lib/project.js";

const liveOnly = process.argv.includes("--live");
const goFlags = process.argv.slice(2).filter((flag) => flag !== "--live");
let passed = 0;
let failed = 0;
/** @type {string[]} */
const skipped = [];

/**
 * @param {string[]} command
 * @param {(line: string) => void} onLine
 */
async function follow([program, ...args], onLine) {
  const child = spawn(program, args, { cwd: root, stdio: ["ignore", "pipe", "inherit"] });
  createInterface({ input: child.stdout }).on("line", onLine);
  const before = failed;
  const [code] = await once(child, "close");
  if (code !== 0 && failed === before) failed++;
}

async function goTests() {
  /** @type {Map<string, string[]>} */
  const output = new Map();
  // One package at a time: they share the server, and each creates and drops databases.
  const only = liveOnly ? ["-p", "1", "-run", "^TestLive"] : [];
  await follow(["go", "test", "-json", "-count=1", ...only, ...goFlags, "./server/..."], (line) => {
    const event = JSON.parse(line);
    const key = `${event.Package} ${event.Test}`;
    const lines = output.get(key) ?? [];
    output.set(key, lines);
    if (event.Action === "build-output") process.stdout.write(event.Output);
    else if (event.Action === "output") lines.push(event.Output);
    else if (event.Action === "fail") console.log(lines.join(""));
    if (event.Action === "pass" && !event.Test) process.stdout.write(lines.at(-1) ?? "");
    if (!event.Test) return;
    if (event.Action === "pass") passed++;
    if (event.Action === "fail") failed++;
    if (event.Action === "skip")
      skipped.push(
        `${event.Test}: ${lines
          .at(-2)
          ?.replace(/^\s*\S+:\d+: /, "")
          .trim()}`,
      );
  });
}

async function nodeTests() {
  ensureModules();
  const files = ["scripts/test", "web/test"].flatMap((dir) =>
    readdirSync(join(root, dir))
      .filter((name) => name.endsWith(".test.js"))
      .map((name) => join(dir, name)),
  );
  let failing = false;
  await follow([process.execPath, "--test", "--test-reporter=tap", ...files], (line) => {
    const [, verdict, name, reason] = /^\s*(ok|not ok) \d+ - (.*?)(?: # SKIP(.*))?$/.exec(line) ?? [];
    if (verdict) failing = verdict === "not ok";
    if (reason !== undefined) skipped.push(`${name}:${reason}`);
    else if (verdict === "ok") passed++;
    else if (verdict) failed++;
    if (failing) console.log(line);
  });
}

if (liveOnly && !process.env.MSSQL_TEST_CONNECTION) {
  console.error("Set MSSQL_TEST_CONNECTION to the name of an entry whose login may create databases.");
  process.exit(1);
}
await goTests();
if (!liveOnly) await nodeTests();
for (const line of skipped) console.log(`skipped ${line}`);
console.log(`${passed} passed, ${failed} failed, ${skipped.length} skipped`);
process.exit(failed > 0 || passed === 0 ? 1 : 0);

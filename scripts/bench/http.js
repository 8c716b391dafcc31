// 100 clients at once over HTTP, beside DBHub.
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { megabytes } from "../lib/client.js";
import { HTTPClient } from "../lib/http-client.js";
import { startHTTP, startTestServer } from "../lib/project.js";
import { binary, ours, withConnections } from "./contenders.js";
import { figure, table } from "./report.js";

export const token = "0123456789abcdef";

/** @param {object[]} connections */
export function serveOurs(connections, more = {}) {
  return startHTTP([binary], { ...withConnections(connections).env, MSSQL_MCP_TOKEN: token, ...more });
}

/**
 * @param {import("./contenders.js").Contender} contender
 * @param {{ base: string, child: import("node:child_process").ChildProcess }} server
 * @param {string} [secret]
 */
async function load(contender, { base, child }, secret) {
  const clients = await Promise.all(Array.from({ length: 100 }, () => new HTTPClient(base, secret).open()));
  let [calls, errors, running] = [0, 0, true];
  const loops = clients.map(async (client) => {
    while (running) {
      const { text, failed } = await client.call(...contender.query("SELECT TOP 1 * FROM orders"));
      if (failed || !text.includes("Customer ")) errors++;
      else calls++;
    }
    client.close();
  });
  await sleep(3000); // to warm up
  calls = 0;
  const memory = [];
  for (let i = 0; i < 3; i++) memory.push(await sleep(10_000).then(() => figure(megabytes(child, "VmRSS"))));
  const rate = calls / 30;
  running = false;
  await Promise.all(loops);
  child.kill();
  return [contender.name, figure(rate), String(errors), memory.join(", ")];
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (probe.address());
  await once(probe.close(), "close");
  return String(port);
}

/** @param {import("./contenders.js").Contender} dbhub */
export async function http(dbhub) {
  const server = await startTestServer();
  const rows = [await load(ours, await serveOurs([{ name: "a", ...server.entry, readOnly: true }]), token)];
  const port = await freePort();
  const { child } = dbhub.start(server.entry, ["--transport", "http", "--host", "127.0.0.1", "--port", port]);
  const base = `http://127.0.0.1:${port}`;
  for (let tries = 0; tries < 100 && !(await fetch(`${base}/healthz`).catch(() => false)); tries++) await sleep(100);
  rows.push(await load(dbhub, { base, child }));
  server.stop();
  table("100 clients over HTTP for 30 s, one row each", ["", "Calls a second", "Errors", "MB at 10, 20, 30 s"], rows);
}

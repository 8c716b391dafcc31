// An agent's pace: single calls with pauses between them, over a 50 ms link.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { startTestServer } from "../lib/project.js";
import { withPostgresDatabase } from "./live.js";
import { figure, insist, median, table } from "./report.js";

/**
 * @typedef {import("./contenders.js").Contender} Contender
 * @typedef {import("./contenders.js").Entry} Entry
 * @typedef {{ what: string, pause: number, repeats: number, call(c: Contender): [string, object] | undefined }} Step
 */

const oneWayMs = 25;

/**
 * Listens on loopback, and passes everything on to a port, late in both directions.
 * @param {number} port
 */
async function slowLink(port) {
  const relay = createServer({ noDelay: true }, (client) => {
    const server = connect({ port, host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      from.on("data", (chunk) => setTimeout(() => to.write(chunk), oneWayMs));
      from.on("close", () => setTimeout(() => to.end(), oneWayMs));
      from.on("error", () => {}); // its close follows
    }
  });
  await once(relay.listen(0, "127.0.0.1").unref(), "listening");
  return /** @type {import("node:net").AddressInfo} */ (relay.address()).port;
}

/**
 * @param {string} sql
 * @param {string[]} diagnoses  the tools that this engine has
 * @returns {Step[]}
 */
function steps(sql, diagnoses) {
  /** @type {(what: string, pause: number, repeats: number) => Step} */
  const query = (what, pause, repeats) => ({ what, pause, repeats, call: (contender) => contender.query(sql) });
  /** @type {(tool: string, args: object) => Step} */
  const own = (tool, args) => ({ what: tool, pause: 3, repeats: 3, call: (contender) => contender.tool?.(tool, args) });
  return [
    query("query after 3 s", 3, 3),
    query("query after 45 s", 45, 1),
    query("query after 5 minutes", 300, 1),
    ...["get_schema", "get_indexes", "get_relationships"].map((tool) => own(tool, { table: "orders" })),
    own("search_schema", { text: "orders" }),
    ...diagnoses.map((tool) => own(tool, {})),
  ];
}

/**
 * @param {Contender} contender
 * @param {Entry} entry
 * @param {Step[]} plan
 * @param {number} turn  keeps its calls apart from the other contenders'
 */
async function follow(contender, entry, plan, turn) {
  await sleep(turn * 700);
  const client = contender.start({ ...entry, port: await slowLink(entry.port) });
  await client.open();
  await client.call(...contender.query("SELECT 1"));
  const medians = [];
  for (const step of plan) {
    const call = step.call(contender);
    const times = [];
    for (let n = 0; call && n < step.repeats; n++) {
      await sleep(step.pause * 1000);
      const { text, failed, ms } = await client.call(...call);
      insist(!failed, `${contender.name}: ${text}`);
      times.push(ms);
    }
    medians.push(median(times) ?? Number.NaN);
  }
  await client.close();
  return medians;
}

/**
 * @param {string} title
 * @param {Contender[]} contenders
 * @param {Entry} entry
 * @param {Step[]} plan
 */
async function measure(title, contenders, entry, plan) {
  const columns = await Promise.all(contenders.map((contender, turn) => follow(contender, entry, plan, turn)));
  table(
    `${title}, in ms over a 50 ms link`,
    ["", ...contenders.map(({ name }) => name)],
    plan.map(({ what }, row) => [what, ...columns.map((column) => figure(column[row]))]),
  );
}

/**
 * @param {Contender[]} onSQLServer
 * @param {Contender[]} onPostgres
 */
export async function pace(onSQLServer, onPostgres) {
  const server = await startTestServer("-busy=20");
  const sqlServerSteps = steps("SELECT TOP 1 * FROM orders", ["audit_indexes", "check_health"]);
  const runs = [measure("On the test server", onSQLServer, server.entry, sqlServerSteps)];
  if (process.env.MSSQL_TEST_POSTGRES) {
    const postgresSteps = steps("SELECT * FROM orders LIMIT 1", ["audit_indexes"]);
    runs.push(withPostgresDatabase((entry) => measure("On PostgreSQL", onPostgres, entry, postgresSteps)));
  } else {
    console.log("\nNo figures for PostgreSQL: MSSQL_TEST_POSTGRES is not set.");
  }
  await Promise.all(runs);
  server.stop();
}

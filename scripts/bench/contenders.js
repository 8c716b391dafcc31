// The servers that are measured, and how to start and query each.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { Client } from "../lib/client.js";
import { exe, goBuild, npmCommand, run, scratch } from "../lib/project.js";

/**
 * @typedef {{ server: string, port: number, database: string, user: string, password: string }} Entry
 * @typedef {object} Contender
 * @property {string} name
 * @property {(entry: Entry, flags?: string[]) => Client} start
 * @property {(sql: string) => [string, object]} query  the tool and its arguments
 * @property {(ours: string, args: object) => [string, object] | undefined} [tool]  its match for a tool of ours
 */

// It makes every Node process parse certificates at start, which says nothing of any server.
const { NODE_EXTRA_CA_CERTS: _, ...environment } = process.env;

export const workDir = scratch("bench");
export const binary = goBuild("./server", join(workDir, "mcp-sqlserver"));

/** @param {object[]} connections */
export function withConnections(connections) {
  return {
    cwd: workDir,
    env: { ...environment, MSSQL_MCP_CONNECTIONS: "", MSSQL_MCP_CONNECTIONS_JSON: JSON.stringify({ connections }) },
  };
}

/**
 * Both servers that take connections.json run with their guard on.
 * @param {string} name
 * @param {string[]} command
 * @param {object} keys
 * @returns {Contender}
 */
export function fleetServer(name, command, keys = {}) {
  return {
    name,
    start: (entry, flags = []) =>
      new Client([...command, ...flags], withConnections([{ name: "a", ...entry, readOnly: true, ...keys }])),
    query: (sql) => ["query", { connection: "a", sql, maxRows: 10000 }],
  };
}

/** @type {Contender} */
export const ours = {
  ...fleetServer("Ours", [binary], { maxReplyBytes: 16e6 }),
  tool: (name, args) => [name, { connection: "a", ...args }],
};

const packages = ["@cevelas/mcp-sqlserver@3.1.0", "@bytebase/dbhub@2.1.0", "@toolbox-sdk/server@1.12.0"];

/**
 * Installs the peers into a temporary folder, once.
 * @param {string} node  a Node 22 or later
 * @param {"sqlserver" | "postgres"} engine
 * @returns {Contender[]}
 */
export function peers(node, engine = "sqlserver") {
  if (Number.parseInt(run([node, "-p", "process.versions.node"]), 10) < 22) {
    throw new Error("The peers need Node 22 or later: pass one with --node PATH.");
  }
  const dir = join(tmpdir(), `mcp-sqlserver-peers-${packages.join("").replace(/\D/g, "")}`);
  const modules = join(dir, "node_modules");
  if (!existsSync(join(dir, "package-lock.json"))) {
    mkdirSync(dir, { recursive: true });
    writeFileSync(join(dir, "package.json"), "{}");
    const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
    run([...npmCommand("npm"), "install", "--ignore-scripts", ...packages], { cwd: dir, env });
  }
  const toolbox = join(modules, `@toolbox-sdk/server-${process.platform}-${process.arch}/bin/toolbox${exe}`);
  /** @type {Contender["query"]} */
  const query = (sql) => ["execute_sql", { sql }];
  /** @type {Contender} */
  const hub = {
    name: "DBHub",
    query,
    start: ({ server, port, database, user, password }, flags = []) => {
      const DSN = `${engine}://${user}:${encodeURIComponent(password)}@${server}:${port}/${database}?sslmode=require`;
      const command = [node, join(modules, "@bytebase/dbhub/dist/index.js"), ...flags];
      return new Client(command, { cwd: workDir, env: { ...environment, DSN, DBHUB_HOST: "127.0.0.1" } });
    },
  };
  const prebuilt = engine === "postgres" ? "postgres" : "mssql";
  /** @type {Contender} */
  const box = {
    name: "Toolbox",
    query,
    start: ({ server, port, database, user, password }) => {
      const settings = Object.entries({ HOST: server, PORT: port, DATABASE: database, USER: user, PASSWORD: password });
      const env = Object.fromEntries(settings.map(([key, value]) => [`${prebuilt.toUpperCase()}_${key}`, `${value}`]));
      return new Client([toolbox, "--prebuilt", prebuilt, "--stdio", "--disable-version-check"], { cwd: workDir, env });
    },
  };
  if (engine === "sqlserver") {
    // The scripted server cannot answer the peers' own catalog SQL, so they have no other tool here.
    return [fleetServer("Node server", [node, join(modules, "@cevelas/mcp-sqlserver/index.js")]), hub, box];
  }
  const table = { object_type: "table", pattern: "orders", schema: "public" };
  hub.tool = matching({
    get_schema: ["search_objects", { ...table, detail_level: "full" }],
    get_indexes: ["search_objects", { object_type: "index", table: "orders", schema: "public", detail_level: "full" }],
    search_schema: ["search_objects", table],
  });
  box.tool = matching({
    get_schema: ["list_tables", { table_names: "orders" }],
    get_indexes: ["list_indexes", { table_name: "orders" }],
  });
  return [hub, box];
}

/**
 * @param {Record<string, [string, object]>} calls  by the name of our tool
 * @returns {Contender["tool"]}
 */
function matching(calls) {
  return (ours) => calls[ours];
}

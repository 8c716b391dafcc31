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

export const ours = fleetServer("Ours", [binary], { maxReplyBytes: 16e6 });

const packages = ["@cevelas/mcp-sqlserver@3.1.0", "@bytebase/dbhub@2.1.0", "@toolbox-sdk/server@1.12.0"];

/**
 * Installs the peers into a temporary folder, once.
 * @param {string} node  a Node 22 or later
 * @returns {Contender[]}
 */
export function peers(node) {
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
  return [
    fleetServer("Node server", [node, join(modules, "@cevelas/mcp-sqlserver/index.js")]),
    {
      name: "DBHub",
      query,
      start: ({ server, port, database, user, password }, flags = []) => {
        const DSN = `sqlserver://${user}:${encodeURIComponent(password)}@${server}:${port}/${database}?sslmode=require`;
        const command = [node, join(modules, "@bytebase/dbhub/dist/index.js"), ...flags];
        return new Client(command, { cwd: workDir, env: { ...environment, DSN, DBHUB_HOST: "127.0.0.1" } });
      },
    },
    {
      name: "Toolbox",
      query,
      start: (entry) => {
        const env = {
          MSSQL_HOST: entry.server,
          MSSQL_PORT: String(entry.port),
          MSSQL_DATABASE: entry.database,
          MSSQL_USER: entry.user,
          MSSQL_PASSWORD: entry.password,
        };
        return new Client([toolbox, "--prebuilt", "mssql", "--stdio", "--disable-version-check"], {
          cwd: workDir,
          env,
        });
      },
    },
  ];
}

// A scratch database with the sample table, on the server that MSSQL_TEST_CONNECTION names.
import { readFileSync } from "node:fs";
import { run } from "../lib/project.js";
import { binary, withConnections } from "./contenders.js";

const fill = `CREATE TABLE orders (id int PRIMARY KEY, customer nvarchar(50), status varchar(20), amount decimal(12,2),
  placed datetime2(3), paid bit, reference uniqueidentifier, weight float);
WITH d AS (SELECT n FROM (VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9)) AS x (n)),
  s AS (SELECT 1 + a.n * 1000 + b.n * 100 + c.n * 10 + e.n AS n FROM d a, d b, d c, d e)
INSERT orders SELECT n, CONCAT(N'Customer ', n % 977), 'shipped', n * 0.37,
  DATEADD(second, n * 61, CAST('2026-01-01' AS datetime2(3))), n % 2, NEWID(), n / 7e0 FROM s`;

/**
 * The peers take no connections file, so the entry must be a plain SQL login, in plain JSON.
 * @param {(entry: import("./contenders.js").Entry) => Promise<void>} work
 */
export async function withLiveDatabase(work) {
  const name = process.env.MSSQL_TEST_CONNECTION;
  /** @type {(...args: string[]) => string} */
  const call = (...args) => run([binary, "call", ...args], { cwd: process.cwd() });
  const file = JSON.parse(readFileSync(JSON.parse(call("list_connections")).source, "utf8"));
  const written = { ...file.defaults, ...file.connections.find((/** @type {any} */ entry) => entry.name === name) };
  const [server, port = written.port ?? 1433] = written.server.split(",");
  const database = `mcp_bench_${process.pid}`;
  call("query", `connection=${name}`, `sql=CREATE DATABASE ${database}`);
  try {
    call("query", `connection=${name}`, `database=${database}`, `sql=${fill}`);
    const { user, password } = written;
    const entry = { server, port: Number(port), database, user, password, trustServerCertificate: true };
    await work(entry);
  } finally {
    call("query", `connection=${name}`, `sql=DROP DATABASE ${database}`);
  }
}

/**
 * The same on the server that MSSQL_TEST_POSTGRES describes, with a small table.
 * @param {(entry: import("./contenders.js").Entry) => Promise<void>} work
 */
export async function withPostgresDatabase(work) {
  const written = JSON.parse(process.env.MSSQL_TEST_POSTGRES ?? "");
  const options = withConnections([{ ...written, name: "a", readOnly: false }]);
  /** @type {(...args: string[]) => string} */
  const query = (...args) => run([binary, "call", "query", "connection=a", ...args], options);
  const [server, port] = written.server.split(":");
  const database = `mcp_bench_${process.pid}`;
  query(`sql=CREATE DATABASE ${database}`);
  try {
    query(`database=${database}`, "sql=CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1)");
    await work({ ...written, server, port: Number(port), database });
  } finally {
    query(`sql=DROP DATABASE ${database} WITH (FORCE)`);
  }
}

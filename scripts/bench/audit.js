// The index audit on large catalogs.
import { startTestServer } from "../lib/project.js";
import { openOurs, timeCall } from "./fleet.js";
import { figure, table } from "./report.js";

export async function audit() {
  const rows = [];
  for (const indexes of [5000, 50000]) {
    const server = await startTestServer(`-tables=${indexes / 2}`);
    const client = await openOurs([{ name: "a", ...server.entry }]);
    const expected = new RegExp(`"unused-index":${indexes / 2}`);
    const { ms, bytes } = await timeCall(client, "audit_indexes", { connection: "a" }, expected);
    rows.push([`${figure(indexes)} indexes, with as many findings`, figure(ms), figure(bytes / 1000)]);
    await client.close();
    server.stop();
  }
  table("audit_indexes", ["", "ms", "KB"], rows);
}

// Analysing the largest real plan, and the same statements ten times over.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "../lib/client.js";
import { binary, workDir } from "./contenders.js";
import { figure, insist, median, table } from "./report.js";

export async function plans() {
  const data = process.env.MSSQL_TEST_DATA;
  if (!data) return console.log("\nNo plan figures: MSSQL_TEST_DATA is not set.");
  const xml = readFileSync(join(data, "plans/showplan-dotnet/S1uW0oS3.sqlplan"), "utf16le");
  const client = new Client([binary]);
  await client.open();
  const rows = [];
  for (const times of [1, 10]) {
    const path = join(workDir, `${times}.sqlplan`);
    writeFileSync(
      path,
      xml.replace(/<Batch>.*<\/Batch>/s, (batch) => batch.repeat(times)),
      "utf16le",
    );
    const runs = [];
    for (let i = 0; i < 9; i++) runs.push(await client.call("explain", { path }));
    insist(!runs[0].failed, runs[0].text);
    rows.push([`${times} MB`, figure(median(runs.map((run) => run.ms))), figure(runs[0].text.length / 1000)]);
  }
  await client.close();
  table("explain", ["Plan", "ms", "Reply, KB"], rows);
}

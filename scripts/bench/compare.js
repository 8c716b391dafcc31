// Ours beside the peers: the same server, the same SQL, in turn.
import { startTestServer } from "../lib/project.js";
import { timeBareDriver } from "./fleet.js";
import { figure, insist, median, table } from "./report.js";

/**
 * @typedef {import("./contenders.js").Contender} Contender
 * @typedef {import("./contenders.js").Entry} Entry
 */

/**
 * @param {Contender[]} contenders
 * @param {Entry} entry
 */
export async function timeStarts(contenders, entry) {
  /** @type {number[][]} */
  const times = contenders.map(() => []);
  for (let round = 0; round < 11; round++) {
    for (const [i, contender] of contenders.entries()) {
      const before = performance.now();
      const client = contender.start(entry);
      insist((await client.open()).length > 0, contender.name);
      times[i].push(performance.now() - before);
      await client.close();
    }
  }
  return times.map(median);
}

/**
 * Each contender gets several turns, so that a slow spell of the machine hits all alike.
 * @param {Contender[]} contenders
 * @param {Entry} entry
 * @param {{ rows: number, calls: number }[]} loads
 */
async function timeQueries(contenders, entry, loads) {
  const turns = 5;
  const clients = contenders.map((contender) => contender.start(entry));
  await Promise.all(clients.map((client) => client.open()));
  const medians = [];
  for (const { rows, calls } of loads) {
    /** @type {number[][]} */
    const times = contenders.map(() => []);
    for (let turn = 0; turn <= turns; turn++) {
      for (const [i, contender] of contenders.entries()) {
        for (let n = 0; n < calls / turns; n++) {
          const { text, ms } = await clients[i].call(...contender.query(`SELECT TOP ${rows} * FROM orders`));
          insist(text.split("Customer ").length - 1 === rows, `${contender.name}: ${text}`);
          if (turn > 0) times[i].push(ms); // the first turn warms up
        }
      }
    }
    medians.push(times.map(median));
  }
  const memory = clients.map((client) => client.peakMegabytes());
  await Promise.all(clients.map((client) => client.close()));
  return { medians, memory };
}

/**
 * @param {Contender[]} contenders  ours first, then the Node server
 * @param {Entry} [live]  a real server that has the table orders
 */
export async function compare(contenders, live) {
  const near = await startTestServer();
  const entry = live ?? near.entry;
  const loads = [
    { rows: 1, calls: 1000 },
    { rows: 1000, calls: 100 },
    { rows: 10000, calls: 30 },
  ];
  /** @type {[string, number[]][]} */
  const results = [["Start to tools/list, ms", await timeStarts(contenders, entry)]];
  const { medians, memory } = await timeQueries(contenders, entry, loads);
  for (const [i, { rows }] of loads.entries())
    results.push([`${figure(rows)} row${rows > 1 ? "s" : ""}, ms`, medians[i]]);
  results.push(["Peak memory, MB", memory]);
  if (!live) {
    const far = await startTestServer("-latency=20ms");
    results.push([
      "1 row, 20 ms link, ms",
      (await timeQueries(contenders, far.entry, [{ rows: 1, calls: 25 }])).medians[0],
    ]);
    far.stop();
  }
  const bare = live
    ? []
    : loads.map(({ rows, calls }) => timeBareDriver(entry, `SELECT TOP ${rows} * FROM orders`, calls));
  near.stop();
  table(
    live ? "On the live server" : "On the test server",
    ["", ...contenders.map(({ name }) => name), "Node server ÷ ours", "Best peer ÷ ours"],
    results.map(([what, [own, ...others]]) => [
      what,
      ...[own, ...others, others[0] / own, Math.min(...others) / own].map(figure),
    ]),
  );
  if (!live) console.log(`\nThe bare driver reads the same rows in ${bare.map(figure).join(", ")} ms.`);
}

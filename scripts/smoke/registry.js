// A loopback stand-in for the npm registry and the release's downloads, serving what is in dist.
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { run } from "../lib/project.js";

/** @param {string} dist */
export async function serveRelease(dist) {
  /** @type {Map<string, Buffer | string>} */
  const documents = new Map();
  const server = createServer((request, response) => {
    const path = decodeURIComponent(request.url ?? "").slice(1);
    const file = [dist, join(dist, "npm")].map((dir) => join(dir, basename(path))).find(existsSync);
    const body = documents.get(path) ?? (file && path.endsWith("gz") ? readFileSync(file) : undefined);
    response.writeHead(body ? 200 : 404).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  server.unref();
  const url = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
  for (const file of readdirSync(join(dist, "npm"))) {
    const manifest = JSON.parse(run(["tar", "-xOzf", file, "package/package.json"], { cwd: join(dist, "npm") }));
    const { name, version } = manifest;
    const versions = { [version]: { ...manifest, dist: { tarball: `${url}/${file}` } } };
    documents.set(name, JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
  }
  return url;
}

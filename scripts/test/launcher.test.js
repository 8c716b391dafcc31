import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { Client } from "../lib/client.js";
import { goBuild, root, scratch } from "../lib/project.js";

const binary = goBuild("./server", join(scratch("launcher"), "mcp-sqlserver"));
const sha256 = createHash("sha256").update(readFileSync(binary)).digest("hex");
const platform = `${process.platform}-${process.arch}`;

function install(binaries, platformVersion) {
  const home = scratch("install");
  const dir = join(home, "node_modules/launcher");
  cpSync(join(root, "scripts/npm"), join(dir, "scripts/npm"), { recursive: true });
  writeFileSync(join(dir, "package.json"), JSON.stringify({ name: "launcher", version: "1.0.0", binaries }));
  if (platformVersion) {
    cpSync(binary, join(`${dir}-${platform}`, basename(binary)));
    writeFileSync(join(`${dir}-${platform}`, "package.json"), JSON.stringify({ version: platformVersion }));
  }
  const options = { cwd: home, env: { HOME: home, USERPROFILE: home, SYSTEMROOT: process.env.SYSTEMROOT } };
  const script = join(dir, "scripts/npm/launcher.cjs");
  const launch = (...args) =>
    new Promise((resolve) =>
      execFile(process.execPath, [script, ...args], options, (error, out, err) =>
        resolve({ code: error?.code ?? 0, out, err }),
      ),
    );
  return { home, dir, launch, serve: () => new Client([process.execPath, script], options) };
}

const installed = () => install({ [platform]: {} }, "1.0.0");

test("the launcher passes on arguments and the exit code, and finds a file in its package", async () => {
  const { launch, dir } = installed();
  assert.equal((await launch("--nonsense")).code, 2);
  writeFileSync(join(dir, "connections.json"), '{"connections":[{"name":"beside","server":"127.0.0.1"}]}');
  assert.match((await launch("call", "list_connections")).out, /"beside"/);
});

for (const signal of ["SIGTERM", "SIGKILL"]) {
  test(`${signal} to the launcher leaves no orphan`, { timeout: 60_000 }, async () => {
    const client = installed().serve();
    await client.open();
    client.child.stdin.destroy = () => {}; // Node would close it, and that alone stops the server
    client.child.kill(signal);
    await once(client.child.stdout, "end"); // only when the binary has let go of it too
    client.child.stdin.end();
    client.child.stdin.unref();
    if (signal === "SIGTERM" && process.platform !== "win32") {
      await client.exited;
      assert.equal(client.child.exitCode, 0);
    }
  });
}

test("without its platform package it downloads once, and only what matches the checksum", async (t) => {
  let downloads = 0;
  const packed = gzipSync(readFileSync(binary), { level: 1 });
  const server = createServer((request, response) => {
    downloads++;
    response.writeHead(request.url === "/binary.gz" ? 200 : 404).end(packed);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}/binary.gz`;

  const good = install({ [platform]: { url, sha256 } }, "0.9.0"); // another version's package is no use
  for (let i = 0; i < 2; i++) assert.match((await good.launch("-v")).out, /^4\.\S+\s*$/);
  assert.equal(downloads, 1);

  for (const [release, message] of [
    [{ url, sha256: "0".repeat(64) }, /does not match its checksum/],
    [{ url: `${url}.gone`, sha256 }, /HTTP 404.*--include=optional/],
  ]) {
    const bad = install({ [platform]: release });
    const { code, out, err } = await bad.launch("-v");
    assert.deepEqual([code, out, existsSync(join(bad.home, ".mcp-sqlserver"))], [1, "", false]);
    assert.match(err, message);
  }
});

test("an unsupported platform is named", async () => {
  const { code, err } = await install({ "plan9-mips": {} }).launch();
  assert.equal(code, 1);
  assert.match(err, new RegExp(`no build for ${platform}, only for plan9-mips`));
});

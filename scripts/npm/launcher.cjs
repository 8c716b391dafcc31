#!/usr/bin/env node
// Finds the binary for this platform, and hands it stdio, signals and the exit code.
// CommonJS, because Node starts it faster.
const { spawn } = require("node:child_process");
const { existsSync } = require("node:fs");
const { constants } = require("node:os");
const { join } = require("node:path");

const packageDir = join(__dirname, "../..");
const platform = `${process.platform}-${process.arch}`;
const program = process.platform === "win32" ? "mcp-sqlserver.exe" : "mcp-sqlserver";

async function findBinary() {
  const manifest = require(join(packageDir, "package.json"));
  if (!manifest.binaries) {
    // Installed from git. The build is missing if install scripts were turned off.
    const built = join(packageDir, "bin", program);
    return existsSync(built) ? built : require("./build.cjs").build();
  }
  const release = manifest.binaries[platform];
  if (!release) {
    const supported = Object.keys(manifest.binaries).join(", ");
    throw new Error(`there is no build for ${platform}, only for ${supported}. Build it from source with Go.`);
  }
  try {
    const own = require.resolve(`${manifest.name}-${platform}/package.json`);
    if (require(own).version === manifest.version) return join(own, "..", program);
  } catch {
    // Optional packages were left out.
  }
  return require("./download.cjs").download(release, program);
}

/** @param {Error} error */
function fail(error) {
  console.error(`mcp-sqlserver: ${error.message}`);
  process.exit(1);
}

findBinary().then((binary) => {
  const env = { ...process.env, MSSQL_MCP_PACKAGE_DIR: packageDir };
  const child = spawn(binary, process.argv.slice(2), { stdio: "inherit", env });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    process.on(signal, () => child.kill(signal));
  }
  child.on("error", fail);
  child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
}, fail);

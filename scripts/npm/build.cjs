// Builds the binary with the local Go, for an install from git.
const { spawnSync } = require("node:child_process");
const { join } = require("node:path");

function build() {
  const cwd = join(__dirname, "../..");
  const binary = join(cwd, "bin", process.platform === "win32" ? "mcp-sqlserver.exe" : "mcp-sqlserver");
  const args = ["build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "./server"];
  // Go's output goes to stderr, since stdout may already belong to the protocol.
  const { status, error } = spawnSync("go", args, {
    cwd,
    stdio: ["ignore", 2, 2],
    env: { ...process.env, CGO_ENABLED: "0" },
  });
  if (status !== 0)
    throw new Error(`an install from git needs Go 1.26 or later: ${error?.message ?? "go build failed"}`);
  return binary;
}

exports.build = build;
if (require.main === module) build();

// GoReleaser runs this once every binary is built. It adds the bundle, the npm packages and the
// registry's entry to dist.
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Client } from "../lib/client.js";
import { ensureModules, npmCommand, readJSON, root, run, scratch } from "../lib/project.js";
import {
  bareName,
  builtBinary,
  bundleTargets,
  dist,
  host,
  programName,
  project,
  registryName,
  repository,
  targets,
} from "./layout.js";

const version = process.argv[2];
const notices = join(dist, "THIRD-PARTY-LICENSES.txt");

/**
 * @param {string} path
 * @param {object} value
 */
function writeJSON(path, value) {
  writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`);
}

/**
 * A new folder with the licences and the given files.
 * @param {Record<string, string>} files  by their path in the folder
 */
function stage(files) {
  const dir = scratch("stage");
  const licences = { LICENSE: join(root, "LICENSE"), [basename(notices)]: notices };
  for (const [to, from] of Object.entries({ ...licences, ...files })) cpSync(from, join(dir, to));
  return dir;
}

/** @param {string[]} paths */
function fromRoot(...paths) {
  return Object.fromEntries(paths.map((path) => [path, join(root, path)]));
}

function writeNotices() {
  const modules = new Set([`Go\t${run(["go", "env", "GOROOT"]).trim()}`]);
  const template = "{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Dir}}{{end}}{{end}}";
  for (const GOOS of new Set(targets.map(({ os }) => os))) {
    const listed = run(["go", "list", "-deps", "-f", template, "./server"], { env: { ...process.env, GOOS } });
    for (const line of listed.split("\n").filter(Boolean)) modules.add(line);
  }
  const texts = [...modules].sort().flatMap((line) => {
    const [name, dir] = line.split("\t");
    return readdirSync(dir, { withFileTypes: true })
      .filter((file) => file.isFile() && /^(licen[cs]e|copying|notice)/i.test(file.name))
      .map((file) => `===== ${name} =====\n\n${readFileSync(join(dir, file.name), "utf8")}`);
  });
  writeFileSync(notices, texts.join("\n"));
}

async function packBundle() {
  const client = new Client([builtBinary(host)]);
  const tools = (await client.open()).map(({ name, description }) => ({ name, description }));
  await client.close();
  const dir = stage({
    ...fromRoot("web/connections.html"),
    "icon.png": join(root, "mcpb/icon.png"),
    "launch.sh": join(root, "mcpb/launch.sh"),
    ...Object.fromEntries(bundleTargets.map((t) => [`server/${t.os}-${t.arch}/${programName(t)}`, builtBinary(t)])),
  });
  writeJSON(join(dir, "manifest.json"), { ...readJSON(join(root, "mcpb/manifest.json")), version, tools });
  const mcpb = [process.execPath, join(root, "node_modules/@anthropic-ai/mcpb/dist/cli/cli.js")];
  run([...mcpb, "validate", join(dir, "manifest.json")]);
  run([...mcpb, "pack", dir, join(dist, `mcp-sqlserver_${version}.mcpb`)]);
}

/**
 * @param {Record<string, string>} files
 * @param {object} manifest
 */
function packNpm(files, manifest) {
  const dir = stage(files);
  const source = { type: "git", url: `git+${repository}.git` };
  writeJSON(join(dir, "package.json"), { ...manifest, version, license: project.license, repository: source });
  mkdirSync(join(dist, "npm"), { recursive: true });
  run([...npmCommand("npm"), "pack", "--silent", "--pack-destination", join(dist, "npm")], { cwd: dir });
}

function packNpmPackages() {
  /** @type {Record<string, string>} */
  const optionalDependencies = {};
  /** @type {Record<string, { url: string, sha256: string }>} */
  const binaries = {};
  for (const target of targets) {
    const { platform, cpu } = target;
    const name = `${project.name}-${platform}-${cpu}`;
    const description = `The ${platform} ${cpu} binary of ${project.name}`;
    packNpm(
      { [programName(target)]: builtBinary(target) },
      { name, description, os: [platform], cpu: [cpu], preferUnplugged: true },
    );
    optionalDependencies[name] = version;
    binaries[`${platform}-${cpu}`] = {
      url: `${repository}/releases/download/v${version}/${bareName(target)}`,
      sha256: createHash("sha256")
        .update(readFileSync(builtBinary(target)))
        .digest("hex"),
    };
  }
  const { name, description, bin, engines } = project;
  const files = fromRoot("README.md", "web/connections.html", "scripts/npm/launcher.cjs", "scripts/npm/download.cjs");
  packNpm(files, { name, description, bin, engines, mcpName: registryName, optionalDependencies, binaries });
}

function writeRegistryEntry() {
  const connections = {
    name: "MSSQL_MCP_CONNECTIONS",
    description: "The path of connections.json. Default: ~/.mcp-sqlserver/connections.json",
    format: "filepath",
  };
  writeJSON(join(dist, "server.json"), {
    $schema: "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
    name: registryName,
    description: project.description,
    version,
    repository: { url: repository, source: "github" },
    packages: [
      {
        registryType: "npm",
        identifier: project.name,
        version,
        transport: { type: "stdio" },
        environmentVariables: [connections],
      },
    ],
  });
}

ensureModules();
writeNotices();
await packBundle();
packNpmPackages();
writeRegistryEntry();

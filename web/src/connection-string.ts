// Reads a connection string as settings, as the server does.
import { dropBackslashes, postgresForm, prismaForm, split, squeeze } from "./connection-split.ts";
import keys from "./keys.json" with { type: "json" };
import { hasReference, type Settings, textOf } from "./settings.ts";

const logins = new Map(Object.entries(keys.connectionStringLogins));

/** Throws an error that never quotes the string. `ignored` counts the parts that are not supported. */
export function readConnectionString(text: string, engine = ""): { values: Settings; ignored: number } {
  const references: string[] = [];
  const masked = text.trim().replace(/\$\{\w+:[^}]+\}/g, (found) => `\uE000${references.push(found) - 1}\uE001`);
  const [form, pairs] = split(masked, engine);
  const values: Settings = new Map(form.engine ? [["engine", form.engine]] : []);
  let ignored = 0;
  for (const [key, written] of pairs) {
    const setting = form.settings.get(squeeze(key));
    const value = written.replace(/\uE000(\d+)\uE001/g, (_, i) => references[i]);
    if (setting === undefined) ignored++;
    else if (setting === "!") ignored += ["disable", "prefer", "any"].includes(squeeze(value)) ? 0 : 1;
    else if (setting) values.set(setting, convert(setting, value));
  }
  if (form === postgresForm) adaptPostgres(values);
  if (form === prismaForm) {
    if (!/^(dbo)?$/i.test(take(values, "schema"))) ignored++;
    if (values.get("trustedConnection") === true && values.has("user"))
      values.set("authentication", "ntlm").delete("trustedConnection");
  }
  adaptLogin(values);
  return { values, ignored };
}

function take(values: Settings, setting: string): string {
  const text = textOf(values.get(setting));
  values.delete(setting);
  return text;
}

function adaptLogin(values: Settings) {
  const login = String(values.get("authentication"));
  if (!values.has("user") || !/secret$|msi-vm$|directory-default$/.test(login)) return;
  const [client, tenant] = take(values, "user").split("@");
  values.set("clientId", client);
  if (tenant) values.set("tenantId", tenant);
  if (login.endsWith("secret")) values.set("clientSecret", values.get("password")).delete("password");
}

function adaptPostgres(values: Settings) {
  const host = textOf(values.get("server"));
  if (/,.*[^\d\s]/.test(host.replace(/\$\{[^}]+\}/g, "")))
    throw new Error("It names several hosts. Give each its own connection.");
  if (host.startsWith("/")) throw new Error("It names a Unix socket, and only TCP is supported.");
  if (values.get("readOnly") === false) values.delete("readOnly");
  const schema = take(values, "schema");
  if (schema) values.set("searchPath", [schema]);
  const options = take(values, "options");
  if (options.trim() && !hasReference(options.replace(/=.*/s, ""))) {
    const path = /^\s*(?:-c\s*|--)search[_-]path=((?:\\.|[^\\\s])*)\s*$/is.exec(options);
    if (!path) throw new Error("Its options can only be -c search_path=...");
    values.set("searchPath", dropBackslashes(path[1]));
  }
  adaptSSLMode(values);
  if (values.get("caFile") === "system") values.set("caFile", "");
  if (values.has("cert") !== values.has("key"))
    throw new Error("sslcert and sslkey go together. The authority's certificate goes in sslrootcert.");
  for (const setting of ["cert", "key"])
    if (values.has(setting)) values.set(setting, `\${file:${values.get(setting)}}`);
}

function adaptSSLMode(values: Settings) {
  if (squeeze(take(values, "sslaccept")) === "accept_invalid_certs") values.set("trustServerCertificate", true);
  const ssl = take(values, "ssl");
  const written = take(values, "sslmode") || ssl;
  const mode = squeeze(written).replaceAll("-", "");
  if (["", "allow", "prefer"].includes(mode) || hasReference(written)) return;
  if (["disable", "false", "0"].includes(mode)) values.set("encrypt", false);
  else if (["require", "true", "1"].includes(mode)) values.set("encrypt", true);
  else if (["verifyca", "verifyfull", "noverify"].includes(mode))
    values.set("encrypt", true).set("trustServerCertificate", mode === "noverify");
  else throw new Error("sslmode must be disable, allow, prefer, require, verify-ca, verify-full or no-verify.");
}

const flags = ["encrypt", "trustServerCertificate", "trustedConnection", "multiSubnetFailover", "readOnly"];

function convert(setting: string, value: string): unknown {
  const word = squeeze(value);
  if (setting === "readOnlyIntent") return word === "readonly";
  if (setting === "authentication") return logins.get(word) ?? value;
  if (setting === "encrypt" && word === "strict") return word;
  if (setting === "encrypt" && ["disable", "danger_plaintext"].includes(word)) return false;
  if (/^\d+$/.test(word) && setting.includes("Timeout")) return Number(word) * 1000;
  if (/^\d+$/.test(word) && ["port", "packetSize", "pool.max"].includes(setting)) return Number(word);
  if (!flags.includes(setting) || value.includes("${")) return value;
  if (["true", "yes", "1", "sspi", "mandatory"].includes(word)) return true;
  if (["false", "no", "0", "optional"].includes(word)) return false;
  throw new Error(`${setting} must be true or false.`);
}

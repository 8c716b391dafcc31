// Reads ADO.NET, ODBC, JDBC and URL connection strings, as the server does.
import keys from "./keys.json" with { type: "json" };
import type { Settings } from "./settings.ts";

type Pair = [key: string, value: string];

const settingOf = new Map(Object.entries(keys.connectionStringKeys));
const logins = new Map(Object.entries(keys.connectionStringLogins));
const squeeze = (text: string) => text.replace(/\s/g, "").toLowerCase();

/** Throws an error that never quotes the string. `ignored` counts the parts that are not supported. */
export function readConnectionString(text: string): { values: Settings; ignored: number } {
  const references: string[] = [];
  const masked = text.trim().replace(/\$\{\w+:[^}]+\}/g, (found) => `\uE000${references.push(found) - 1}\uE001`);
  const values: Settings = new Map();
  let ignored = 0;
  for (const [key, value] of split(masked)) {
    const setting = settingOf.get(squeeze(key));
    if (setting === undefined) ignored++;
    else if (setting)
      values.set(
        setting,
        convert(
          setting,
          value.replace(/\uE000(\d+)\uE001/g, (_, i) => references[i]),
        ),
      );
  }
  const login = String(values.get("authentication"));
  if (values.has("user") && /secret$|msi-vm$|directory-default$/.test(login)) {
    const [client, tenant] = String(values.get("user")).split("@");
    values.set("clientId", client).delete("user");
    if (tenant) values.set("tenantId", tenant);
    if (login.endsWith("secret")) values.set("clientSecret", values.get("password")).delete("password");
  }
  return { values, ignored };
}

function convert(setting: string, value: string): unknown {
  const word = squeeze(value);
  if (setting === "readOnlyIntent") return word === "readonly";
  if (setting === "authentication") return logins.get(word) ?? value;
  if (setting === "encrypt" && ["strict", "disable"].includes(word)) return word === "strict" ? word : false;
  if (/^\d+$/.test(word) && setting.endsWith("Timeout")) return Number(word) * 1000;
  if (/^\d+$/.test(word) && ["port", "packetSize", "pool.max"].includes(setting)) return Number(word);
  if (
    !["encrypt", "trustServerCertificate", "trustedConnection", "multiSubnetFailover"].includes(setting) ||
    value.includes("${")
  )
    return value;
  if (["true", "yes", "1", "sspi", "mandatory"].includes(word)) return true;
  if (["false", "no", "0", "optional"].includes(word)) return false;
  throw new Error(`${setting} must be true or false.`);
}

function split(text: string): Pair[] {
  const url = /^(sqlserver|mssql):\/\/(.*)$/is.exec(text);
  if (url) return splitURL(url[2], url[1].toLowerCase() === "mssql");
  const part =
    /[;\s]*([^=;]+)=[ \t]*(?:"((?:[^"]|"")*)"|'((?:[^']|'')*)'|\{((?:[^}]|\}\})*)\}|(?![ \t"'{])([^;]*))\s*(?:;[;\s]*|$)/y;
  const rest = text.replace(/^jdbc:sqlserver:\/\//i, "server=").replace(/^odbc:/i, "");
  const pairs: Pair[] = [];
  while (part.lastIndex < rest.length) {
    const [, key, double, single, braced, bare] = part.exec(rest) ?? [];
    if (key === undefined)
      throw new Error(`Part ${pairs.length + 1} is not key=value. A value that holds ; needs quotes around it.`);
    pairs.push([
      key,
      double?.replaceAll('""', '"') ?? single?.replaceAll("''", "'") ?? braced?.replaceAll("}}", "}") ?? bare.trim(),
    ]);
  }
  return pairs;
}

function splitURL(text: string, pathIsDatabase: boolean): Pair[] {
  const [, user, password, host, port, path, query = ""] =
    /^(?:([^:?]*)(?::([^?]*))?@)?(\[[^\]]*\]|[^:/?]*)(?::([\d\uE000\uE001]+))?(?:\/([^?]*))?(?:\?(.*))?$/s.exec(text) ??
    [];
  try {
    if (host === undefined) throw new URIError();
    const server = host + (path && !pathIsDatabase ? `\\${path}` : "") + (port ? `,${port}` : "");
    const own = Object.entries({ server, user, password, database: pathIsDatabase ? path : undefined });
    const given = own.filter(([, value]) => value).map(([key, value]): Pair => [key, decodeURIComponent(value ?? "")]);
    return [...given, ...new URLSearchParams(query)];
  } catch {
    throw new Error("It is not a valid URL. In a password, write @ / ? % and & as %40 %2F %3F %25 and %26.");
  }
}

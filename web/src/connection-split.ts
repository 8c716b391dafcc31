// Tells a connection string's form and cuts it into parts, as the server does.
import keys from "./keys.json" with { type: "json" };

export type Pair = [key: string, value: string];

/** A family of connection strings: the engine that it implies, and the setting of each key. */
export interface Form {
  engine?: string;
  settings: Map<string, string>;
}

const formOf = (engine?: string, own = {}): Form => ({
  engine,
  settings: new Map(Object.entries({ ...keys.connectionStringKeys, ...own })),
});
const plainForm = formOf();
const sqlServerForm = formOf("sqlserver");
export const prismaForm = formOf("sqlserver", keys.prismaKeys);
export const postgresForm = formOf("postgres", keys.postgresKeys);

export const squeeze = (text: string) => text.replace(/\s/g, "").toLowerCase();
export const dropBackslashes = (text: string) => text.replace(/\\(.)/gs, "$1");

/** The entry's engine decides where the text cannot. */
export function split(text: string, engine: string): [Form, Pair[]] {
  const url = /^((?:jdbc:)?[a-z]+)(?:\+\w+)?:\/\/(.*)$/is.exec(text);
  if (url) return splitByScheme(url[1].toLowerCase(), url[2]);
  const keywords = splitKeywords(text);
  if (keywords) return [postgresForm, keywords];
  const pairs = splitPairs(text.replace(/^odbc:/i, ""));
  const isNpgsql = engine === "" && pairs.some(([key]) => squeeze(key) === "host");
  return [engine === "postgres" || isNpgsql ? postgresForm : plainForm, pairs];
}

function splitByScheme(scheme: string, rest: string): [Form, Pair[]] {
  if (scheme === "sqlserver" && isPrisma(rest)) return [prismaForm, splitPrisma(rest)];
  if (scheme === "sqlserver" || scheme === "mssql") return [sqlServerForm, splitURL(scheme, rest, sqlServerForm)];
  if (scheme === "jdbc:sqlserver") return [sqlServerForm, splitPairs(`server=${rest}`)];
  if (/^(postgres|(jdbc:)?postgresql)$/.test(scheme)) return [postgresForm, splitURL(scheme, rest, postgresForm)];
  throw new Error("Only URLs for SQL Server and PostgreSQL are supported.");
}

function splitPairs(text: string): Pair[] {
  const part =
    /[;\s]*([^=;]+)=[ \t]*(?:"((?:[^"]|"")*)"|'((?:[^']|'')*)'|\{((?:[^}]|\}\})*)\}|(?![ \t"'{])([^;]*))\s*(?:;[;\s]*|$)/y;
  const pairs: Pair[] = [];
  while (part.lastIndex < text.length) {
    const [, key, double, single, braced, bare] = part.exec(text) ?? [];
    if (key === undefined)
      throw new Error(`Part ${pairs.length + 1} is not key=value. A value that holds ; needs quotes around it.`);
    pairs.push([
      key,
      double?.replaceAll('""', '"') ?? single?.replaceAll("''", "'") ?? braced?.replaceAll("}}", "}") ?? bare.trim(),
    ]);
  }
  return pairs;
}

/** Tells host:1433;password=p@ss from user:1433;x@host, a URL whose password holds a semicolon. */
function isPrisma(text: string): boolean {
  if (!/^(?:\[[^\]]*\]|\{[^}]*\}|[^;:@/?[{])*(?::[\d\uE000\uE001]+)?;/.test(text)) return false;
  const hasKnownKey = [...text.matchAll(/;([^;=]+)=/g)].some(([, key]) => prismaForm.settings.has(squeeze(key)));
  return hasKnownKey || !text.includes("@");
}

function splitPrisma(rest: string): Pair[] {
  const text = `server=${rest}`;
  const part = /([^;=]+)=((?:\{[^}]*\}|[^;{])*)(?:;[;\s]*|$)/y;
  const pairs: Pair[] = [];
  while (part.lastIndex < text.length) {
    const [, key, value] = part.exec(text) ?? [];
    if (key === undefined)
      throw new Error(`Part ${pairs.length + 1} is not key=value. A value that holds ; or { needs {braces} around it.`);
    pairs.push([key, value.trim().replace(/\{([^}]*)\}/g, "$1")]);
  }
  return pairs;
}

/** Reads libpq's host=h dbname=d, if the text is that. */
function splitKeywords(text: string): Pair[] | undefined {
  const part = /([a-z_]+)\s*=\s*(?:'((?:\\.|[^\\'])*)'|((?:\\.|[^\\'\s])+))(?:\s+|$)/sy;
  const pairs: Pair[] = [];
  while (part.lastIndex < text.length) {
    const [, key, quoted, bare] = part.exec(text) ?? [];
    if (key === undefined || (key !== "password" && bare?.includes(";"))) return undefined;
    pairs.push([key, dropBackslashes(quoted ?? bare)]);
  }
  return pairs.some(([key]) => key === "host" || key === "dbname") ? pairs : undefined;
}

function splitURL(scheme: string, text: string, form: Form): Pair[] {
  const [, user, password, host, port, path, query = ""] =
    /^(?:([^:?]*)(?::([^?]*))?@)?(\[[^\]]*\]|[^/?]*,[^/?]*|[^:/?]*)(?::([\d\uE000\uE001]*))?(?:\/([^?]*))?(?:\?(.*))?$/s.exec(
      text,
    ) ?? [];
  try {
    if (host === undefined) throw new URIError();
    const pathIsInstance = scheme === "sqlserver";
    const server = host + (path && pathIsInstance ? `\\${path}` : "") + (port ? `,${port}` : "");
    const address = form === postgresForm ? { server: host, port } : { server };
    const own = Object.entries({ ...address, user, password, database: pathIsInstance ? undefined : path });
    const given = own.filter(([, value]) => value).map(([key, value]): Pair => [key, decodeURIComponent(value ?? "")]);
    return [...given, ...query.split("&").flatMap((part) => parameter(scheme, part, form))];
  } catch {
    throw new Error("It is not a valid URL. In a password, write @ / ? % and & as %40 %2F %3F %25 and %26.");
  }
}

function parameter(scheme: string, part: string, form: Form): Pair[] {
  // To libpq a plus is a plus. Other clients write a space so, which matters in options.
  const keepsPlus = scheme.startsWith("postgres") && !part.startsWith("options=");
  const [written, value] = (keepsPlus ? part : part.replaceAll("+", " ")).split(/=(.*)/s);
  const key = written.replaceAll("%20", " ");
  if (part.includes("@") && !form.settings.has(squeeze(key))) throw new URIError(); // a ? in the password
  return value === undefined ? [] : [[key, decodeURIComponent(value)]];
}

// What the form shows for each setting.

export interface Field {
  setting: string;
  label: string;
  kind?: "number" | "secret" | "list" | "long";
  hint?: string;
  placeholder?: string;
  choices?: [value: unknown, label: string][];
  half?: boolean;
}

const entra = "azure-active-directory-";

/** Each login with its name and the settings that it uses. */
export const logins: [type: string, label: string, settings: string[]][] = [
  ["default", "SQL Server login", ["user", "password"]],
  ["ntlm", "Windows account (NTLM)", ["domain", "user", "password"]],
  ["windows", "Windows single sign-on", []],
  [
    "kerberos",
    "Kerberos",
    ["user", "password", "realm", "keytabFile", "credentialCache", "krb5ConfigFile", "serverSpn"],
  ],
  [`${entra}interactive`, "Entra ID: sign in with a browser", ["user", "clientId", "tenantId"]],
  [`${entra}cli`, "Entra ID: Azure CLI", ["tenantId"]],
  [`${entra}password`, "Entra ID: password", ["user", "password", "clientId", "tenantId"]],
  [`${entra}service-principal-secret`, "Entra ID: service principal", ["clientId", "clientSecret", "tenantId"]],
  [`${entra}default`, "Entra ID: default credential", ["clientId"]],
  [`${entra}msi-vm`, "Entra ID: managed identity (VM)", ["clientId"]],
  [`${entra}msi-app-service`, "Entra ID: managed identity (App Service)", ["clientId"]],
  [`${entra}access-token`, "Entra ID: access token", ["token"]],
];

export const loginSettings = new Set(logins.flatMap(([, , settings]) => settings));

const everywhere =
  "name connectionGroup description engine database readOnly notes pinnedTables maxRows maxReplyBytes requestTimeout";
const networked =
  "server port user password encrypt trustServerCertificate caFile hostNameInCertificate tlsMinVersion connectionTimeout pool.max pool.idleTimeoutMillis appName";

/** The settings of each engine that does not use them all. */
export const engineSettings = new Map([
  ["postgres", new Set(`${everywhere} ${networked} connectionString`.split(" "))],
  ["sqlite", new Set(everywhere.split(" "))],
]);

const yesNo: Field["choices"] = [
  [true, "Yes"],
  [false, "No"],
];

const number = (setting: string, label: string, placeholder: string): Field => ({
  setting,
  label,
  placeholder,
  kind: "number",
  half: true,
});

export const sections: { title: string; folded?: boolean; fields: Field[] }[] = [
  {
    title: "Connection",
    fields: [
      { setting: "name", label: "Name", half: true },
      { setting: "connectionGroup", label: "Group", half: true },
      { setting: "description", label: "Description" },
      {
        setting: "engine",
        label: "Engine",
        choices: [
          ["sqlserver", "SQL Server"],
          ["postgres", "PostgreSQL"],
          ["sqlite", "SQLite (the database is a file's path)"],
        ],
      },
      { setting: "server", label: "Server", hint: "host, host,port or host\\instance" },
      { setting: "database", label: "Database", placeholder: "The login's default", half: true },
      number("port", "Port", "The usual"),
    ],
  },
  {
    title: "Login",
    fields: [
      { setting: "authentication", label: "Type", choices: logins.map(([type, label]) => [type, label]) },
      { setting: "domain", label: "Domain" },
      { setting: "user", label: "User" },
      { setting: "password", label: "Password", kind: "secret" },
      { setting: "clientId", label: "Client ID" },
      { setting: "clientSecret", label: "Client secret", kind: "secret" },
      { setting: "tenantId", label: "Tenant ID" },
      { setting: "token", label: "Token", kind: "secret" },
      { setting: "realm", label: "Realm", half: true },
      { setting: "serverSpn", label: "Server SPN", half: true },
      { setting: "keytabFile", label: "Keytab file", half: true },
      { setting: "credentialCache", label: "Ticket cache", half: true },
      { setting: "krb5ConfigFile", label: "krb5.conf" },
    ],
  },
  {
    title: "What the agent may do",
    fields: [
      { setting: "readOnly", label: "Writes" },
      { setting: "notes", label: "Notes for the agent", kind: "long", hint: "Such as: amounts are in cents" },
      { setting: "pinnedTables", label: "Tables to show it first", kind: "list", hint: "One on each line" },
      {
        setting: "allowProcedures",
        label: "Procedures that count as reads",
        kind: "list",
        hint: "One on each line, such as sp_WhoIsActive",
      },
    ],
  },
  {
    title: "Encryption",
    fields: [
      {
        setting: "encrypt",
        label: "Traffic",
        half: true,
        choices: [
          [true, "Encrypted"],
          ["strict", "Strict (TDS 8)"],
          [false, "Not encrypted"],
        ],
      },
      {
        setting: "trustServerCertificate",
        label: "Certificate",
        half: true,
        choices: [
          [false, "Verified"],
          [true, "Trusted, unverified"],
        ],
      },
      { setting: "caFile", label: "CA file", placeholder: "The system's authorities" },
      { setting: "hostNameInCertificate", label: "Name in the certificate", half: true },
      {
        setting: "tlsMinVersion",
        label: "Oldest TLS",
        half: true,
        choices: ["1.0", "1.1", "1.2", "1.3"].map((version) => [version, version]),
      },
    ],
  },
  {
    title: "Limits and options",
    folded: true,
    fields: [
      number("maxRows", "Rows in a reply", "1000"),
      number("maxReplyBytes", "Bytes in a reply", "1000000"),
      number("requestTimeout", "Query timeout, ms", "15000"),
      number("connectionTimeout", "Login timeout, ms", "15000"),
      number("pool.max", "Most sessions", "10"),
      number("pool.idleTimeoutMillis", "Close idle after, ms", "30000"),
      { setting: "appName", label: "Application name", half: true, placeholder: "mcp-sqlserver" },
      { setting: "instanceName", label: "Instance", half: true },
      { setting: "readOnlyIntent", label: "Prefer a readable secondary", half: true, choices: yesNo },
      { setting: "multiSubnetFailover", label: "Multi-subnet listener", half: true, choices: yesNo },
      {
        setting: "connectionString",
        label: "Connection string",
        kind: "secret",
        hint: "In place of the separate fields, which win over it",
      },
    ],
  },
];

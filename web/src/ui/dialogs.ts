// The small dialogs: choosing a group, importing, and the agent's settings.
import { addEntries, type Contents, type Entry, freeName, moveEntries } from "../document.ts";
import { decode } from "../encoding.ts";
import { type Candidate, fromConnectionStrings, fromRegisteredServers } from "../importing.ts";
import type { Session } from "../session.ts";
import { textOf } from "../settings.ts";
import { resolve } from "../validate.ts";
import { count, h, labelled, openDialog, toast } from "./dom.ts";

export function chooseGroup(session: Session, entries: Entry[], title: string, action: string) {
  const input = h("input", { list: "groups", value: entries[0].group });
  const submit = () => session.edit((text) => moveEntries(text, entries, input.value.trim()));
  openDialog(
    { title, action, submit },
    labelled("Group", input, "Pick one or type a new one. Blank means no group.").row,
  );
  input.select();
}

export function importEntries(session: Session, contents: Contents) {
  const pasted = h("textarea", {
    rows: "4",
    spellcheck: "false",
    placeholder: "Server=db1;Database=Erp;User Id=reader",
  });
  const picker = h("input", { type: "file", accept: ".regsrvr,.xml" });
  const preview = h("div", { class: "preview", "aria-live": "polite" });
  let rows: (Candidate & { box: HTMLInputElement })[] = [];
  const chosen = () => rows.flatMap(({ box, settings }) => (box.checked && settings ? [settings] : []));
  const recount = () => {
    confirm.disabled = chosen().length === 0;
    confirm.textContent = `Import ${count(chosen().length, "connection")}`;
  };
  const show = (candidates: Candidate[]) => {
    const taken = new Set(contents.entries.map((entry) => entry.name));
    rows = candidates.map(({ settings, notes }) => {
      const name = freeName(textOf(settings?.get("name")), taken);
      taken.add(name);
      settings?.set("name", name);
      const errors = settings
        ? resolve([contents.defaults.values, settings]).problems.filter((p) => p.level === "error")
        : [];
      const box = h("input", {
        type: "checkbox",
        checked: Boolean(settings),
        disabled: !settings,
        "aria-label": `Import ${name}`,
      });
      return { settings, box, notes: [...notes, ...errors.map((p) => `${p.setting}: ${p.message}`)] };
    });
    const head = h("tr", {}, ...["Import", "Name", "Group", "Server", "Notes"].map((name) => h("th", {}, name)));
    const body = rows.map(({ box, settings, notes }) => {
      const cells = ["name", "connectionGroup", "server"].map((setting) => textOf(settings?.get(setting)));
      return h("tr", {}, ...[box, ...cells, notes.join(" ")].map((cell) => h("td", {}, cell)));
    });
    preview.replaceChildren(rows.length > 0 ? h("table", { onchange: recount }, head, ...body) : "");
    recount();
  };
  pasted.oninput = () => show(fromConnectionStrings(pasted.value));
  picker.onchange = async () => {
    try {
      const [file] = picker.files ?? [];
      show(fromRegisteredServers(decode(new Uint8Array(await file.arrayBuffer())).text));
    } catch (error) {
      show([{ notes: [error instanceof TypeError ? "The file is not UTF-8 text." : (error as Error).message] }]);
    }
  };
  const submit = () => session.edit((text) => addEntries(text, chosen()));
  const { confirm } = openDialog(
    { title: "Import connections", action: "Import", kind: "wide", submit },
    labelled("Connection strings", pasted, "ADO.NET, ODBC, JDBC or sqlserver://, one on each line").row,
    labelled(
      "Or an SSMS export",
      picker,
      "In Registered Servers: Tasks, Export. Imports are encrypted, verified and read-only.",
    ).row,
    preview,
  );
  recount();
}

const agents: [name: string, where: string][] = [
  ["Claude Desktop", "Paste into claude_desktop_config.json (Settings, Developer)."],
  ["Claude Code", "Paste into .mcp.json."],
  ["VS Code", "Paste into .vscode/mcp.json."],
  ["Cursor", "Paste into ~/.cursor/mcp.json."],
];

/** @param known what `mcp-sqlserver edit` told the page */
export function agentSettings(known: { file: string; program: string }) {
  const agent = h("select", {}, ...agents.map(([name]) => h("option", {}, name)));
  const path = h("input", { value: known.file, placeholder: "~/.mcp-sqlserver/connections.json" });
  const snippet = h("textarea", { readonly: true, rows: "12", class: "code" });
  const where = h("p", { class: "advice" });
  const update = () => {
    const npx = [
      ...(navigator.userAgent.includes("Windows") ? ["cmd", "/c"] : []),
      "npx",
      "-y",
      "@sqlfleet/mcp-sqlserver",
    ];
    const [command, ...args] = [
      ...(known.program ? [known.program] : npx),
      ...(path.value.trim() ? ["-c", path.value.trim()] : []),
    ];
    snippet.value = JSON.stringify(
      { [agent.value === "VS Code" ? "servers" : "mcpServers"]: { sqlserver: { command, args } } },
      null,
      2,
    );
    where.textContent = agents[agent.selectedIndex][1];
  };
  const submit = async () => {
    snippet.select();
    await navigator.clipboard.writeText(snippet.value);
    toast("Copied.");
  };
  const { dialog } = openDialog(
    { title: "Give it to an agent", action: "Copy", submit },
    labelled("Agent", agent).row,
    labelled("Path of this file", path, "Blank for the usual place. A browser cannot see it.").row,
    labelled("Settings", snippet).row,
    where,
  );
  dialog.addEventListener("input", update);
  update();
}

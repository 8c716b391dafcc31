// The form for an entry, or for the defaults.
import { addEntries, type Changes, type Contents, changeDefaults, changeEntry, type Entry } from "../document.ts";
import { safeStart } from "../importing.ts";
import type { Session } from "../session.ts";
import { loginOf, type Problem, type Settings, textOf } from "../settings.ts";
import { resolve } from "../validate.ts";
import { control, nudge } from "./controls.ts";
import { h, openDialog } from "./dom.ts";
import { engineSettings, loginSettings, logins, sections } from "./fields.ts";

interface Subject {
  title: string;
  own: Settings;
  inherited: Settings;
  /** The names that it may not take. Missing for the defaults, which have none. */
  taken?: Set<string>;
  structural: Problem[];
  save(changes: Changes): Promise<void>;
}

const namesBut = (contents: Contents, entry?: Entry) =>
  new Set(contents.entries.filter((e) => e !== entry).map((e) => e.name));

export function editEntry(session: Session, contents: Contents, entry: Entry) {
  openForm({
    title: `Edit ${entry.name || "connection"}`,
    own: entry.own.values,
    inherited: contents.defaults.values,
    taken: namesBut(contents, entry),
    structural: entry.own.problems,
    save: (changes) => session.edit((text) => changeEntry(text, entry, changes)),
  });
}

export function addEntry(session: Session, contents: Contents, group = "") {
  const own = safeStart();
  if (group) own.set("connectionGroup", group);
  const order = sections.flatMap(({ fields }) => fields.map((field) => field.setting));
  openForm({
    title: "New connection",
    own,
    inherited: contents.defaults.values,
    taken: namesBut(contents),
    structural: [],
    save: (changes) => {
      const settings = [...merge(own, changes)].sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
      return session.edit((text) => addEntries(text, [new Map(settings)]));
    },
  });
}

export function editDefaults(session: Session, { defaults }: Contents) {
  openForm({
    title: "Defaults for every connection",
    own: defaults.values,
    inherited: new Map(),
    structural: defaults.problems,
    save: (changes) => session.edit((text) => changeDefaults(text, changes)),
  });
}

const merge = (own: Settings, changes: Changes): Settings =>
  new Map([...own, ...changes].filter(([s]) => !changes.has(s) || changes.get(s) !== undefined));

function openForm({ title, own, inherited, taken, structural, save }: Subject) {
  const check = (values: Settings) => resolve([inherited, values], taken !== undefined);
  const before = check(own);
  const shown = new Map([...own, ["authentication", loginOf(before.values)]]);
  // What the entry's own connection string gives shows like an inherited value.
  const fallbacks = resolve([inherited, new Map([["connectionString", own.get("connectionString")]])], false).values;
  fallbacks.delete("connectionString");
  const fields = sections.flatMap((section) => section.fields).filter((field) => taken || field.setting !== "name");
  const controls = new Map(fields.map((field) => [field.setting, { field, ...control(field, shown, fallbacks) }]));
  const elsewhere = h("div", { class: "notes" });
  let submitted = false;

  const login = () => String(controls.get("authentication")?.value());
  const engine = () => textOf(controls.get("engine")?.value() ?? fallbacks.get("engine")).toLowerCase();
  const fitsLogin = (setting: string) =>
    !loginSettings.has(setting) || (logins.find(([type]) => type === login())?.[2].includes(setting) ?? true);
  const isUsed = (setting: string) => engineSettings.get(engine())?.has(setting) ?? fitsLogin(setting);

  function changes(): Changes {
    const edited: Changes = new Map(
      [...controls].filter(([s, c]) => c.changed() && isUsed(s)).map(([s, c]) => [s, c.value()]),
    );
    if (edited.has("authentication")) {
      for (const setting of own.keys())
        if (!fitsLogin(setting) || setting === "trustedConnection") edited.set(setting, undefined);
      // No type is written where the other keys already say it.
      const implied = loginOf(check(merge(own, new Map([...edited, ["authentication", undefined]]))).values);
      if (implied === login() && !own.has("authentication")) edited.delete("authentication");
    }
    return edited;
  }

  /** Shows each problem beside its field, and returns the errors that this edit would add. */
  function review(): Problem[] {
    const edited = changes();
    const { values, problems } = check(merge(own, edited));
    const name = textOf(values.get("name")).trim();
    if (name && taken?.has(name))
      problems.push({ setting: "name", level: "error", message: "Another connection has this name." });
    const isOld = (p: Problem) =>
      own.has("name") &&
      !edited.has(p.setting) &&
      before.problems.some((old) => old.setting === p.setting && old.message === p.message);
    const visible = [
      ...problems.filter((p) => submitted || isOld(p) || edited.has(p.setting) || p.level === "warning"),
      ...structural,
    ];
    const note = ({ level, message }: Problem) => h("p", { class: level }, message);
    for (const [setting, { field, row, notes, input }] of controls) {
      row.hidden = !isUsed(setting);
      const mine = visible.filter((p) => p.setting === setting);
      const advice = nudge(field, merge(own, edited).get(setting), name);
      for (const old of notes.querySelectorAll("[class]")) old.remove();
      notes.append(...mine.map(note), ...(advice ? [h("p", { class: "advice" }, advice)] : []));
      input.setAttribute("aria-invalid", String(mine.some((p) => p.level === "error")));
      if (mine.length > 0) row.closest("details")?.setAttribute("open", "");
    }
    for (const part of parts) part.hidden = part.querySelector(".grid > :not([hidden])") === null;
    const homeless = visible.filter((p) => controls.get(p.setting)?.row.hidden ?? true);
    elsewhere.replaceChildren(
      ...homeless.map((p) =>
        note({ ...p, message: p.message.includes('"') ? p.message : `${p.setting}: ${p.message}` }),
      ),
    );
    return problems.filter((p) => p.level === "error" && !isOld(p));
  }

  const parts = sections.map(({ title, folded, fields }) => {
    const grid = h("div", { class: "grid" }, ...fields.map(({ setting }) => controls.get(setting)?.row));
    const open = fields.some(({ setting }) => own.has(setting));
    return folded
      ? h("details", { open }, h("summary", {}, title), grid)
      : h("fieldset", {}, h("legend", {}, title), grid);
  });
  const submit = () => {
    submitted = true;
    const [first] = review();
    if (!first) return save(changes());
    controls.get(first.setting)?.input.focus();
    return false;
  };
  const { dialog } = openDialog({ title, action: "Save", kind: "panel", submit }, elsewhere, ...parts);
  dialog.addEventListener("input", review);
  dialog.addEventListener(
    "cancel",
    (event) => changes().size > 0 && !confirm("Discard what you typed?") && event.preventDefault(),
  );
  review();
}

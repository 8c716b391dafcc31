// The cards, by group, with search and dragging.
import { type Contents, duplicateEntry, type Entry, freeName, moveEntries, removeEntry } from "../document.ts";
import type { Session } from "../session.ts";
import { loginOf, modeOf, textOf } from "../settings.ts";
import { modeNames } from "./controls.ts";
import { chooseGroup } from "./dialogs.ts";
import { button, byId, count, h, toast } from "./dom.ts";
import { addEntry, editEntry } from "./form.ts";

interface GroupView {
  section: HTMLElement;
  link: HTMLElement;
  counters: HTMLElement[];
  cards: { element: HTMLElement; words: string }[];
}

const noGroup = "No group";
let views: GroupView[] = [];
let dragged: Entry | undefined;

export const attempt = (edit: Promise<unknown>) => edit.catch((error: Error) => toast(error.message));

export function showBoard(session: Session, contents: Contents) {
  const groups = Map.groupBy(contents.entries, (entry) => entry.group);
  views = [...groups].map(([group, entries]) => groupView(session, contents, group, entries));
  byId("cards").replaceChildren(...views.map((view) => view.section));
  byId("links").replaceChildren(...views.map((view) => view.link));
  byId("groups").replaceChildren(...[...groups.keys()].filter(Boolean).map((value) => h("option", { value })));
  filter();
}

export function filter() {
  const query = byId<HTMLInputElement>("search").value;
  const words = query.toLowerCase().split(/\s+/);
  let total = 0;
  for (const { section, link, counters, cards } of views) {
    let shown = 0;
    for (const card of cards) {
      const matches = words.every((word) => card.words.includes(word));
      if (card.element.hidden === matches) card.element.hidden = !matches;
      shown += Number(matches);
    }
    section.hidden = link.hidden = shown === 0;
    for (const counter of counters)
      counter.textContent = shown < cards.length ? `${shown} of ${cards.length}` : String(shown);
    total += shown;
  }
  byId("total").textContent = count(total, "connection");
  byId("nothing").hidden = total > 0;
  byId("nothing").textContent =
    views.length > 0 ? `Nothing matches “${query}”.` : "No connections yet. Add one, or import what you have.";
}

function groupView(session: Session, contents: Contents, group: string, entries: Entry[]): GroupView {
  const name = group || noGroup;
  const counters = [h("span", { class: "count" }), h("span", { class: "count" })];
  const cards = entries.map(card);
  const list = h("ul", {}, ...cards.map(({ element }) => element));
  const entryAt = (event: Event) => contents.entries[Number((event.target as Element).closest("li")?.dataset.index)];
  list.onclick = (event) => {
    const entry = entryAt(event);
    if (entry) act((event.target as HTMLElement).dataset.action ?? "Edit", session, contents, entry);
  };
  list.ondragstart = (event) => {
    dragged = entryAt(event);
    event.dataTransfer?.setData("application/x-connection", "");
  };
  list.ondragend = () => {
    dragged = undefined;
  };
  const header = h(
    "header",
    {},
    h("h2", {}, name, counters[0]),
    button("Rename", () => chooseGroup(session, entries, `Rename ${name}`, "Rename"), {
      class: "quiet",
      "aria-label": `Rename ${name}`,
    }),
    button("Add", () => addEntry(session, contents, group), { class: "quiet", "aria-label": `Add to ${name}` }),
  );
  const section = h("section", { class: "group" }, header, list);
  const link = h(
    "button",
    { type: "button", onclick: () => section.querySelector<HTMLElement>("li:not([hidden]) button")?.focus() },
    h("span", {}, name),
    counters[1],
  );
  link.addEventListener("click", () => section.scrollIntoView());
  for (const target of [section, link]) acceptDrops(target, session, group);
  return { section, link, counters, cards };
}

function acceptDrops(target: HTMLElement, session: Session, group: string) {
  target.ondragover = (event) => {
    if (!dragged || dragged.group === group) return;
    event.preventDefault();
    target.classList.add("target");
  };
  target.ondragleave = () => target.classList.remove("target");
  target.ondrop = () => {
    const entry = dragged;
    target.classList.remove("target");
    if (entry && entry.group !== group) attempt(session.edit((text) => moveEntries(text, [entry], group)));
  };
}

function card({ index, name, group, values, problems }: Entry) {
  // A string pasted into the wrong field may hold a password.
  const shown = (setting: string) =>
    problems.some((p) => [setting, "connectionString"].includes(p.setting) && /password/.test(p.message))
      ? ""
      : textOf(values.get(setting));
  const port = shown("port") && shown("port") !== "1433" && !/[\\,]/.test(shown("server")) ? `,${shown("port")}` : "";
  const place = [shown("engine").replace(/^sqlserver$/i, ""), shown("server") + port, shown("database")]
    .filter(Boolean)
    .join(" · ");
  const title = name || `Entry ${index + 1}`;
  const mode = modeOf(values);
  const login = /^azure/.test(loginOf(values))
    ? "Entra ID"
    : shown("user") || (loginOf(values) === "default" ? "" : "Single sign-on");
  const worst = problems.find((p) => p.level === "error") ?? problems[0];
  const flag =
    values.get("encrypt") === false
      ? "Not encrypted"
      : values.get("trustServerCertificate") === true
        ? "Unverified"
        : "";
  const action = (label: string) =>
    h("button", { type: "button", class: "quiet", "data-action": label, "aria-label": `${label} ${title}` }, label);
  const element = h(
    "li",
    { class: "card", draggable: "true", "data-index": String(index) },
    h(
      "div",
      { class: "top" },
      h("button", { type: "button", class: "name", "aria-label": `Edit ${title}` }, title),
      h("span", { class: `badge ${mode}` }, modeNames[mode]),
    ),
    h("p", { class: "place" }, place || "—"),
    worst
      ? h(
          "p",
          { class: worst.level },
          `${worst.level === "error" ? "Disabled" : "Check"}: ${worst.setting || "a key"}. ${worst.message}`,
        )
      : h("p", {}, shown("description")),
    h(
      "div",
      { class: "actions" },
      h("span", { class: flag ? "warning" : "muted" }, flag || login),
      action("Move"),
      action("Duplicate"),
      action("Delete"),
    ),
  );
  return {
    element,
    words: [name, group, place, shown("description"), shown("user"), modeNames[mode]].join("\n").toLowerCase(),
  };
}

function act(action: string, session: Session, contents: Contents, entry: Entry) {
  if (action === "Edit") editEntry(session, contents, entry);
  if (action === "Move") chooseGroup(session, [entry], `Move ${entry.name}`, "Move");
  if (action === "Duplicate") {
    const name = freeName(`${entry.name}-copy`, new Set(contents.entries.map((each) => each.name)));
    attempt(session.edit((text) => duplicateEntry(text, entry, name)));
  }
  if (action === "Delete") {
    attempt(
      session.edit((text) => removeEntry(text, entry)).then(() => toast(`Deleted ${entry.name}. Undo brings it back.`)),
    );
  }
}

// An entry as the server sees it: settings, whichever of their spellings the file uses.
import { getNodeValue, type Node } from "jsonc-parser";
import keys from "./keys.json" with { type: "json" };
import { children, keyOf, valueNode } from "./syntax.ts";

export type Settings = Map<string, unknown>;

/** A mistake, beside the setting that it is about. An error disables the entry. */
export interface Problem {
  setting: string;
  level: "error" | "warning";
  message: string;
}

export interface Layer {
  values: Settings;
  /** The properties that give each setting. The last one wins. */
  places: Map<string, Node[]>;
  problems: Problem[];
}

const sections = new Map(
  Object.entries(keys.sections).map(([path, section]) => [
    path,
    new Map(Object.entries(section).map(([name, setting]) => [name.toLowerCase(), { name, setting }])),
  ]),
);

export function flatten(entry?: Node): Layer {
  const layer: Layer = { values: new Map(), places: new Map(), problems: [] };
  if (entry?.type === "object") addSection(layer, entry, "");
  return layer;
}

function addSection(layer: Layer, object: Node, path: string) {
  const known = sections.get(path);
  const nested: [Node, string][] = [];
  const seen = new Set<string>();
  const warn = (setting: string, message: string) => layer.problems.push({ setting, level: "warning", message });
  for (const property of children(object)) {
    const written = keyOf(property);
    const node = valueNode(property);
    const key = known?.get(written.toLowerCase());
    if (!key) {
      if (!/^[_$]/.test(written)) warn(...unknownKey(written, path));
      continue;
    }
    if (seen.has(key.name)) warn(key.setting, `"${key.name}" appears twice.`);
    const keepsLock = key.setting === "readOnly" && seen.has(key.name) && layer.values.get("readOnly") !== false;
    seen.add(key.name);
    if (sections.has(`${path}${key.name}.`)) nested.push([node, path + key.name]);
    else if (key.setting === "!" && node.value !== false)
      warn(key.name, `"${key.name}" is not supported and has no effect.`);
    else if (key.setting && key.setting !== "!") {
      if (!keepsLock) layer.values.set(key.setting, getNodeValue(node));
      layer.places.set(key.setting, [...(layer.places.get(key.setting) ?? []), property]);
    }
  }
  for (const [node, name] of nested) {
    if (node.type === "object") addSection(layer, node, `${name}.`);
    else if (node.type !== "null")
      layer.problems.push({ setting: name, level: "error", message: `"${name}" must be an object in { }.` });
  }
}

function unknownKey(written: string, path: string): [setting: string, message: string] {
  const lower = written.toLowerCase();
  const letters = (word: string) => [...word].sort().join("");
  const isNear = (word: string) =>
    letters(word) === letters(lower) || (lower.length > 3 && word.slice(0, 4) === lower.slice(0, 4));
  const meant =
    new Map(Object.entries(keys.synonyms)).get(lower) ??
    [...(sections.get(path) ?? [])].find(([word]) => isNear(word))?.[1].name;
  return [meant ?? "", `The server ignores the key "${path}${written}".${meant ? ` Did you mean "${meant}"?` : ""}`];
}

/** Where a setting is written when the entry does not have it yet. */
export function homeOf(setting: string): string[] {
  if (setting === "authentication") return ["authentication", "type"];
  const nestedFirst = ["clientId", "clientSecret", "tenantId", "token"].includes(setting);
  for (const [path, section] of sections) {
    const key = [...section.values()].find((each) => each.setting === setting);
    if (key && !(nestedFirst && path === "")) return (path + key.name).split(".");
  }
  throw new Error(`unknown setting ${setting}`);
}

export const hasReference = (value: unknown) =>
  typeof value === "string" && /\$\{(env:[A-Za-z_]\w*|(file|keychain):[^}]+)\}/.test(value);

export const textOf = (value: unknown) => (typeof value === "string" || typeof value === "number" ? String(value) : "");

export type Mode = "read-only" | "ask-first" | "writable";

export function modeOf(values: Settings): Mode {
  if (!values.has("readOnly")) return "ask-first";
  return values.get("readOnly") === false ? "writable" : "read-only";
}

export function loginOf(values: Settings): string {
  const named = textOf(values.get("authentication")).toLowerCase();
  if (named) return named;
  if (values.get("trustedConnection") === true) return "windows";
  return textOf(values.get("domain")) || textOf(values.get("user")).includes("\\") ? "ntlm" : "default";
}

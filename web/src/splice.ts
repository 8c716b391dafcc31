// Edits to JSON text that touch nothing around them. jsonc-parser's own modify() reformats
// neighbouring lines and drops comments.
import { createScanner, type Node } from "jsonc-parser";
import { children } from "./syntax.ts";

export interface Splice {
  at: number;
  remove: number;
  insert: string;
}

export function apply(text: string, splices: Splice[]): string {
  let result = "";
  let done = 0;
  for (const { at, remove, insert } of splices.toSorted((a, b) => a.at - b.at)) {
    result += text.slice(done, at) + insert;
    done = at + remove;
  }
  return result + text.slice(done);
}

const end = (node: Node) => node.offset + node.length;
const insertAt = (at: number, insert: string): Splice => ({ at, remove: 0, insert });
const lineStart = (text: string, at: number) => text.lastIndexOf("\n", at - 1) + 1;
const lineEnding = (text: string) => /\r?\n/.exec(text)?.[0] ?? "\n";
const indentAt = (text: string, at: number) => /^[ \t]*/.exec(text.slice(lineStart(text, at), at))?.[0] ?? "";
const startsLine = (text: string, at: number) => text.slice(lineStart(text, at), at).trim() === "";
const indentUnit = (text: string) => /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";

/** The offset of the comma after a node, or -1. */
function commaAfter(text: string, node: Node): number {
  const scanner = createScanner(text, true);
  scanner.setPosition(end(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : -1;
}

/** Skips the comments that follow on the same line, which belong to what precedes them. */
function pastComments(text: string, at: number): number {
  const comments = /(?:[ \t]*\/\*(?:(?!\*\/).)*\*\/)*(?:[ \t]*\/\/.*)?/y;
  comments.lastIndex = at;
  return at + (comments.exec(text)?.[0].length ?? 0);
}

export const replace = (node: Node, value: unknown): Splice => ({
  at: node.offset,
  remove: node.length,
  insert: JSON.stringify(value),
});

export function remove(text: string, node: Node): Splice[] {
  const siblings = children(node.parent);
  const previous = siblings[siblings.indexOf(node) - 1];
  const own = commaAfter(text, node);
  const adjoins = own >= 0 && text.slice(end(node), own).trim() === "";
  let from = node.offset;
  let to = adjoins ? own + 1 : end(node);
  const restOfLine = /^[ \t]*(\r?\n)?/.exec(text.slice(to, to + 200)) ?? [""];
  if (restOfLine[1] && startsLine(text, from)) [from, to] = [lineStart(text, from), to + restOfLine[0].length];
  else if (adjoins && !restOfLine[1]) to += restOfLine[0].length;
  else if (!startsLine(text, from)) while (text[from - 1] === " ") from--;
  const comma = own >= 0 ? (adjoins ? -1 : own) : previous ? commaAfter(text, previous) : -1;
  return [{ at: from, remove: to - from, insert: "" }, ...(comma >= 0 ? [{ at: comma, remove: 1, insert: "" }] : [])];
}

/**
 * Adds items to an object or a list, laid out as their neighbour is.
 * @param write gives the items' text, for the indentation of their line
 */
export function insert(
  text: string,
  parent: Node,
  write: (indent: string) => string[],
  after = children(parent).at(-1),
): Splice[] {
  const eol = lineEnding(text);
  if (!after) {
    const outer = indentAt(text, parent.offset);
    const indent = outer + indentUnit(text);
    const close = end(parent) - 1;
    const lines = write(indent).map((item) => eol + indent + item);
    const at = parent.offset + text.slice(parent.offset, close).trimEnd().length;
    return [insertAt(at, lines.join(",") + (text.slice(at, close).includes("\n") ? "" : eol + outer))];
  }
  const indent = indentAt(text, after.offset);
  const ownLines =
    text.slice(parent.offset, children(parent)[0].offset).includes("\n") || startsLine(text, after.offset);
  const items = write(indent)
    .map((item) => (ownLines ? eol + indent : " ") + item)
    .join(",");
  const comma = commaAfter(text, after);
  const behind = comma >= 0 ? comma + 1 : end(after);
  const at = ownLines ? pastComments(text, behind) : behind;
  return comma >= 0 ? [insertAt(at, `${items},`)] : [insertAt(behind, ","), insertAt(at, items)];
}

/** A value as text: on one line, or spread out like the rest of the file. */
export function render(text: string, value: unknown, indent: string, oneLine: boolean): string {
  if (oneLine) return JSON.stringify(value, null, 1).replace(/\n */g, " ");
  return JSON.stringify(value, null, indentUnit(text)).replaceAll("\n", lineEnding(text) + indent);
}

export const source = (text: string, node: Node) => text.slice(node.offset, end(node));
export const isOneLine = (text: string, node?: Node) => node !== undefined && !source(text, node).includes("\n");

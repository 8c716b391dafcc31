// Statistics and tables for the benchmark.

/** @param {number[]} values */
export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** @param {number} value */
export function figure(value) {
  return Number.isNaN(value) ? "n/a" : Number(value.toPrecision(3)).toLocaleString("en-US");
}

/**
 * Prints a Markdown table.
 * @param {string} title
 * @param {string[]} header
 * @param {string[][]} rows
 */
export function table(title, header, rows) {
  const lines = [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`\n### ${title}\n\n${lines.join("\n")}`);
}

/**
 * A figure counts only if the answer was right.
 * @param {boolean} condition
 * @param {string} what
 */
export function insist(condition, what) {
  if (!condition) throw new Error(`wrong answer: ${what.slice(0, 500)}`);
}

// The editor with 1,000 connections, from the event to the painted frame.
import { statSync } from "node:fs";
import { editorURL, launchChromium, manyConnections, noChromium } from "../lib/browser.js";
import { figure, insist, median, table } from "./report.js";

/** @param {string} text */
async function inPage(text) {
  const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const input = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
  const files = new DataTransfer();
  files.items.add(new File([text], "connections.json"));
  input("upload").files = files.files;
  let start = performance.now();
  input("upload").dispatchEvent(new Event("change"));
  while (!document.querySelector(".card")) await new Promise((resolve) => setTimeout(resolve));
  await painted();
  const open = performance.now() - start;
  const filters = [];
  for (const query of ["c", "client1", "db77", "", "app9", "nothing", ""]) {
    await new Promise((resolve) => setTimeout(resolve, 200));
    input("search").value = query;
    start = performance.now();
    input("search").dispatchEvent(new Event("input"));
    await painted();
    filters.push(performance.now() - start);
  }
  return { open, filter: Math.max(...filters), cards: document.querySelectorAll(".card:not([hidden])").length };
}

export async function editor() {
  if (noChromium) return console.log(`\nNo editor figures: ${noChromium}.`);
  const browser = await launchChromium();
  const runs = [];
  for (let i = 0; i < 7; i++) {
    const page = await browser.newPage();
    await page.goto(editorURL);
    runs.push(await page.evaluate(inPage, manyConnections(1000)));
    insist(runs[i].cards === 1000, "cards");
    await page.close();
  }
  await browser.close();
  const figures = [
    median(runs.map((r) => r.open)),
    median(runs.map((r) => r.filter)),
    statSync(new URL(editorURL)).size / 1000,
  ];
  table("The editor, 1,000 connections", ["Open, ms", "Slowest of 7 searches, ms", "Page, KB"], [figures.map(figure)]);
}

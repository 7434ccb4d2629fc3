"use strict";
// The report's data, its words, and the helpers that the other scripts share.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const { stats, rows } = report;

// The legend, the filter and the rows all take their words from here. Each key is also a class, with a colour.
const OUTCOMES = { ...report.fates, said: "message" };

// A terminal's colour codes, raw or escaped in JSON. Nobody reads them or searches for them.
const COLOUR_CODE = /(?:\x1b|\\u001[bB])\[[0-9;]*[mK]/g;

const number = new Intl.NumberFormat("en").format;
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Append an element. Transcript text reaches the page only as a text node, so it is never read as markup. */
function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

/** Tab goes on from the element, and Space scrolls. */
function focusOn(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/** Join a text's pieces into a source: its name, its text, and the kept and removed ranges. */
function sourceOf({ name, pieces: rawPieces, kind }) {
  const pieces = rawPieces.map((piece) => piece.replace(COLOUR_CODE, ""));
  const ranges = [];
  let start = 0;
  pieces.forEach((piece, index) => {
    const end = start + piece.length;
    if (piece) ranges.push({ start, end, kept: index % 2 === 0 });
    start = end;
  });
  const text = pieces.join("");
  const key = kind === "argument" ? `${name}: ` : "";
  return { name, kind, text, ranges, key, searched: key + text };
}

// A row is a call, or the rest of a message.
const isCall = (row) => row.outcome !== "said";
const calls = rows.filter(isCall);
rows.forEach((row, place) => Object.assign(row, { place, sources: row.sources.map(sourceOf) }));

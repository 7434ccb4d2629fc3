"use strict";
// The report's data, its words, and the helpers that the other scripts share.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const { stats, calls } = report;

// The legend, the filter and the rows all take their words from here. Each key is also a class, with a colour.
const OUTCOMES = { whole: "kept whole", shortened: "partly kept", emptied: "result removed", dropped: "dropped" };

// A terminal's colour codes, raw or escaped in JSON. Nobody reads them or searches for them.
const COLOUR_CODE = /(?:\x1b|\\u001[bB])\[[0-9;]*[mK]/g;

const number = new Intl.NumberFormat("en").format;
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Append an element. Transcript text reaches the page only as a text node, so it is never read as markup. */
function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

/** Join an argument's or a result's pieces into a source: its name, its text, and the kept and removed ranges. */
function sourceOf({ name, pieces: rawPieces }) {
  const pieces = rawPieces.map((piece) => piece.replace(COLOUR_CODE, ""));
  const ranges = [];
  let start = 0;
  pieces.forEach((piece, index) => {
    const end = start + piece.length;
    if (piece) ranges.push({ start, end, kept: index % 2 === 0 });
    start = end;
  });
  return { name, text: pieces.join(""), ranges };
}

calls.forEach((call, place) => {
  call.place = place;
  call.arguments = call.arguments.map(sourceOf);
  call.result = sourceOf(call.result);
});
for (const [before, after, place] of report.strip) {
  if (place !== null) Object.assign(calls[place], { before, after });
}

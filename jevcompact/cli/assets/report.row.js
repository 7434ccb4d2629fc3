// Drawing one row: its line, the hits under it, and what it opens to.

const [SNIPPET_BEFORE, SNIPPET_AFTER] = [30, 90];

function addRow(parent, match) {
  const { row } = match;
  const element = add(parent, "details", `row ${row.outcome}`);
  element.id = row.id;
  const summary = add(element, "summary", "columns");
  add(summary, "span", "id", row.id);
  add(summary, "span", "tool", row.tool);
  add(summary, "bdi", "arguments", row.label.replace(COLOUR_CODE, ""));
  add(summary, "span", "outcome", OUTCOMES[row.outcome]);
  add(summary, "span", "before", number(row.before));
  add(summary, "span", "after", number(row.after));
  if (match.listed.length) addHits(add(summary, "span", "hits"), match);
  return element;
}

function addHits(cell, match) {
  for (const hit of match.listed) {
    const { text, name, kind } = hit.source;
    const { start, end } = lineAround(text, hit, SNIPPET_BEFORE, SNIPPET_AFTER);
    const line = add(cell, "span", "hit");
    add(line, "span", `status ${hit.status.replace(" ", "-")}`, hit.status);
    if (hit.status !== "kept" && kind && match.row.ref) add(line, "span", "ref", `recall ${match.row.ref}`);
    const snippet = add(line, "span", "snippet");
    add(snippet, "span", "name", `${name}: `);
    if (start > 0 && text[start - 1] !== "\n") snippet.append("…");
    snippet.append(text.slice(start, hit.start));
    add(snippet, "mark", "", text.slice(hit.start, hit.end));
    snippet.append(text.slice(hit.end, end));
    if (end < text.length && text[end - 1] !== "\n") snippet.append("…");
  }
  if (Object.values(match.counts).some((count) => count > HITS_LISTED)) add(cell, "span", "name", describeHits([match]));
}

/** Fill in an opened row, unless that has been done. */
function addRowBody(element, row, pattern) {
  if (element.querySelector(".body")) return;
  const body = add(element, "div", "body");
  const why = add(body, "p", "why");
  add(why, "strong", "", `${OUTCOMES[row.outcome]}.`);
  why.append(` ${row.reason}`);
  for (const [half, answer] of Object.entries(row.answers ?? {})) {
    if (answer !== null) why.append(` Jev's answer for keeping the ${half}: ${Number(answer.toFixed(3))}.`);
  }
  if (row.ref) add(add(body, "p", "recall", "To print it from the archive: "), "code", "", recallCommand(row.ref));

  const sources = add(body, "dl");
  for (const source of row.sources) {
    const term = add(sources, "dt", source.kind);
    add(term, "strong", "", source.name);
    add(term, "span", "name", shareKept(source));
    addSource(add(sources, "dd"), source, pattern);
  }
  if (row.images) {
    add(body, "p", "images", `${plural(row.images, "image")} ${row.imagesStay ? "kept" : "removed"}.`);
  }
  if (row.newResult) addTextFold(body, "The result as the agent now sees it", row.newResult);
}

function addTextFold(parent, title, text) {
  const fold = add(parent, "details", "now");
  add(fold, "summary", "", title);
  fold.addEventListener("toggle", () => addSource(fold, sourceOf({ pieces: [text] }), null), { once: true });
}

/** Words for a source that did not stay whole. */
function shareKept({ text, ranges }) {
  if (!text) return "no text";
  const kept = ranges.filter((range) => range.kept).reduce((sum, range) => sum + range.end - range.start, 0);
  if (kept === text.length) return "";
  return kept ? `${number(kept)} of ${plural(text.length, "character")} kept` : "removed";
}

function recallCommand(ref) {
  return `${report.program} recall ${ref} --archive ${report.archiveArgument}`;
}

// Drawing one call: its row, the hits under the row, and what it opens to.

const SUMMARY_CHARS = 200;
const PATH_CHARS = 45;
const [SNIPPET_BEFORE, SNIPPET_AFTER] = [30, 90];

function addCall(parent, match) {
  const { call } = match;
  const row = add(parent, "details", `call ${call.outcome}`);
  row.id = call.id;
  const summary = add(row, "summary", "columns");
  add(summary, "span", "id", call.id);
  add(summary, "span", "tool", call.tool);
  addArgumentSummary(add(summary, "span", "arguments"), call);
  add(summary, "span", "outcome", OUTCOMES[call.outcome]);
  add(summary, "span", "before", number(call.before));
  add(summary, "span", "after", number(call.after));
  if (match.listed.length) addHits(add(summary, "span", "hits"), match);
  return row;
}

/** As many arguments as a row can show, each with its name. The short ones come first, so that more are seen. */
function addArgumentSummary(cell, call) {
  const isLong = (source) => source.text.length > SUMMARY_CHARS;
  let room = SUMMARY_CHARS;
  for (const source of [...call.arguments].sort((a, b) => isLong(a) - isLong(b))) {
    if (room <= 0) break;
    const value = abridged(source.text, room);
    add(cell, "span", "name", `${source.name}: `);
    add(cell, "bdi", "", value);
    cell.append(" ");
    room -= source.name.length + value.length + 1;
  }
}

/** The start of a text. Of a long path it is the end, which is what tells one file from another. */
function abridged(text, room) {
  const isLongPath = text.length > PATH_CHARS && text.length <= SUMMARY_CHARS && /^(\/|[A-Z]:\\)\S+$/.test(text);
  if (isLongPath) return `…${text.slice(wholeCharacter(text, text.length - PATH_CHARS))}`;
  return text.length > room ? `${text.slice(0, wholeCharacter(text, room))}…` : text;
}

function addHits(cell, match) {
  for (const hit of match.listed) {
    const { text, name } = hit.source;
    const { start, end } = lineAround(text, hit, SNIPPET_BEFORE, SNIPPET_AFTER);
    const line = add(cell, "span", "hit");
    add(line, "span", `status ${hit.status.replace(" ", "-")}`, hit.status);
    if (hit.status !== "kept" && match.call.ref) add(line, "span", "ref", `recall ${match.call.ref}`);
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
function addCallBody(row, call, pattern) {
  if (row.querySelector(".body")) return;
  const body = add(row, "div", "body");
  const why = add(body, "p", "why");
  add(why, "strong", "", `${OUTCOMES[call.outcome]}.`);
  why.append(` ${call.reason}`);
  for (const [half, answer] of Object.entries(call.answers ?? {})) {
    if (answer !== null) why.append(` Jev's answer for keeping the ${half}: ${Number(answer.toFixed(3))}.`);
  }
  if (call.shortenedEarlier) why.append(" An earlier compaction had already shortened it.");
  if (call.ref) addRecall(add(body, "p", "recall"), call.ref);

  const sources = add(body, "dl");
  for (const source of [...call.arguments, call.result]) {
    const term = add(sources, "dt", source === call.result ? "result" : "argument");
    add(term, "strong", "", source.name);
    add(term, "span", "name", shareKept(source));
    addSource(add(sources, "dd"), source, pattern);
  }
  if (call.images) {
    add(body, "p", "images", `${plural(call.images, "image")} ${call.outcome === "whole" ? "kept" : "removed"}.`);
  }

  if (call.newResult !== null) {
    const now = add(body, "details", "now");
    add(now, "summary", "", "The result as the agent now sees it");
    const source = sourceOf({ name: "", pieces: [call.newResult] });
    now.addEventListener("toggle", () => addSource(now, source, null), { once: true });
  }
}

/** Words for a source that did not stay whole. */
function shareKept({ text, ranges }) {
  if (!text) return "no text";
  const kept = ranges.filter((range) => range.kept).reduce((sum, range) => sum + range.end - range.start, 0);
  if (kept === text.length) return "";
  return kept ? `${number(kept)} of ${plural(text.length, "character")} kept` : "removed";
}

function addRecall(paragraph, ref) {
  const where = report.archiveArgument === null ? ", if DIR is the earlier compaction's archive" : "";
  paragraph.append(`To get the original back${where}: `);
  add(paragraph, "code", "", recallCommand(ref));
}

function recallCommand(ref) {
  return `jevcompact recall ${ref} --archive ${report.archiveArgument ?? "DIR"}`;
}

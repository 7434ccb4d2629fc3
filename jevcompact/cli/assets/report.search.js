// Search: finding a phrase in the calls and messages, and telling whether each hit was kept.
// A phrase is read as `recall` reads it, in archive/phrases.py: words and single symbols, with filler between them.

const HIT_STATUSES = ["kept", "partly kept", "removed"];
const HITS_LISTED = 2; // under a row, for each status

// White space, also as JSON writes it; quotes; and a backslash that does not begin a character's code.
const FILLER = String.raw`(?:[\s"']|\\[nrt]|\\(?![nrt]|\\?u[0-9a-f]{4}))`;
const LONGEST_FILLER = 200;
const PIECE = new RegExp(String.raw`${FILLER}|(?<word>[\p{L}\p{N}_]+)|(?<symbol>.)`, "giu");

/** A pattern for the phrase, or null if there is none. */
function patternFor(phrase) {
  let pattern = "";
  let afterWord = false;
  for (const match of phrase.matchAll(PIECE)) {
    const { word, symbol } = match.groups;
    if (!word && !symbol) continue;
    if (pattern) pattern += `${FILLER}{${afterWord && word ? 1 : 0},${LONGEST_FILLER}}`;
    pattern += Array.from(word ?? symbol, spellings).join("");
    afterWord = Boolean(word);
  }
  return pattern ? new RegExp(pattern, "giu") : null;
}

/** A pattern for the character, or for its code in JSON, which may itself stand in a JSON string. */
function spellings(character) {
  if (/\w/.test(character)) return character;
  const codeOf = (unit) => String.raw`\\\\?u` + unit.charCodeAt(0).toString(16).padStart(4, "0");
  const codes = [character.toLowerCase(), character.toUpperCase()].map((each) => each.replace(/[^]/g, codeOf));
  return `(?:\\u{${character.codePointAt(0).toString(16)}}|${[...new Set(codes)].join("|")})`;
}

/** Each hit in a source, in order. A hit may begin in an argument's key, as `path: a.py` does. */
function* hitsIn(source, pattern) {
  if (!pattern) return;
  const { key, ranges, searched } = source;
  let rangeIndex = 0;
  for (const match of searched.matchAll(pattern)) {
    const start = Math.max(match.index - key.length, 0);
    const end = match.index + match[0].length - key.length;
    if (end <= 0) continue;
    while (ranges[rangeIndex].end <= start) rangeIndex++;
    const range = ranges[rangeIndex];
    let status = range.kept ? "kept" : "removed";
    if (end > range.end) status = "partly kept"; // kept and removed ranges alternate
    yield { source, start, end, status };
  }
}

/** A row with its number of hits by status, and the first few hits. Null if the row does not match. */
function searchRow(row, pattern) {
  const match = { row, counts: {}, listed: [] };
  if (!pattern) return match;
  for (const source of row.sources) {
    for (const hit of hitsIn(source, pattern)) {
      match.counts[hit.status] = (match.counts[hit.status] ?? 0) + 1;
      if (match.counts[hit.status] <= HITS_LISTED) match.listed.push(hit);
    }
  }
  const names = [row.label, ...row.names];
  if (isCall(row) && row.ref && report.listRef) names.push(report.listRef); // which covers all that was removed
  return match.listed.length || names.some((name) => name.search(pattern) >= 0) ? match : null;
}

/** Such as "5 hits: 2 kept, 3 removed". Empty if there are none. */
function describeHits(matches) {
  const parts = [];
  let total = 0;
  for (const status of HIT_STATUSES) {
    const count = matches.reduce((sum, match) => sum + (match.counts[status] ?? 0), 0);
    if (count) parts.push(`${number(count)} ${status}`);
    total += count;
  }
  return total ? `${plural(total, "hit")}: ${parts.join(", ")}` : "";
}

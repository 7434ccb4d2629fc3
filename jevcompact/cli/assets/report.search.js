// Search: finding a phrase in the calls, and telling whether each hit was kept.

const HIT_STATUSES = ["kept", "partly kept", "removed"];
const HITS_LISTED = 2; // under a row, for each status

const WHITE_SPACE = String.raw`(?:\s|\\[nrt])+`; // also as JSON writes it

/** A pattern for the phrase in any case, with any white space between its words. Null if there is no phrase. */
function patternFor(phrase) {
  const words = phrase.split(/\s+/).filter(Boolean);
  const patterns = words.map((word) => word.replace(/\W/g, patternForSymbol));
  return words.length ? new RegExp(patterns.join(WHITE_SPACE), "gi") : null;
}

/** A character as it is, or as a JSON string may hold it: after a backslash, or as its code. */
function patternForSymbol(character) {
  const code = `u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `(?:\\\\?\\${code}|\\\\${code})`;
}

/** Each hit in a source, in order. */
function* hitsIn(source, pattern) {
  if (!pattern || source.text.search(pattern) < 0) return;
  let rangeIndex = 0;
  for (const match of source.text.matchAll(pattern)) {
    const [start, end] = [match.index, match.index + match[0].length];
    while (source.ranges[rangeIndex].end <= start) rangeIndex++;
    const range = source.ranges[rangeIndex];
    let status = range.kept ? "kept" : "removed";
    if (end > range.end) status = "partly kept"; // kept and removed ranges alternate
    yield { source, start, end, status };
  }
}

/** A call with its number of hits by status, and the first few hits. Null if the call does not match. */
function searchCall(call, pattern) {
  const match = { call, counts: {}, listed: [] };
  if (!pattern) return match;
  for (const source of [...call.arguments, call.result]) {
    for (const hit of hitsIn(source, pattern)) {
      match.counts[hit.status] = (match.counts[hit.status] ?? 0) + 1;
      if (match.counts[hit.status] <= HITS_LISTED) match.listed.push(hit);
    }
  }
  const argumentsAsShown = call.arguments.map(({ name, text }) => `${name}: ${text.slice(0, SUMMARY_CHARS)}`);
  const labels = [call.id, call.toolUseId, call.tool, call.ref ?? "", ...argumentsAsShown];
  return match.listed.length || labels.some((label) => label.search(pattern) >= 0) ? match : null;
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

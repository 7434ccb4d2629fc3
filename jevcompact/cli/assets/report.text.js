// Drawing one argument or result. What was kept or is short is open, the rest is folded, and hits are always in view.
// Laying out megabytes would freeze the page, so every text is drawn a portion at a time.

const PORTION = 20000; // characters
const SMALLEST_COST = 100; // what a part takes from a portion, however short it is
const SHORT_RANGE = 400; // open even if it was removed
const LONG_RANGE = 3000; // in a text with hits, a longer range is folded around them even if it was kept
const HIT_CONTEXT = 120;

function addSource(parent, source, pattern) {
  const hits = [...hitsIn(source, pattern)];
  addPortion(add(parent, "div", "text"), source, partsOf(source, hits), hits);
}

/** The source's ranges, cut into parts that are each open or folded. */
function partsOf(source, hits) {
  const windows = windowsAround(source.text, hits);
  const parts = [];
  let next = 0; // the first window that may reach into the range
  for (const { start, end, kept } of source.ranges) {
    if (end - start <= SHORT_RANGE || (kept && (!hits.length || end - start <= LONG_RANGE))) {
      parts.push({ start, end, kept, folded: false });
      continue;
    }
    let position = start;
    const reach = (limit, folded) => {
      const stop = Math.min(limit, end);
      if (stop > position) parts.push({ start: position, end: stop, kept, folded });
      position = Math.max(position, stop);
    };
    while (next < windows.length && windows[next].start < end) {
      reach(windows[next].start, true);
      reach(windows[next].end, false);
      if (windows[next].end > end) break;
      next++;
    }
    reach(end, true);
  }
  numberLines(source.text, parts);
  return parts;
}

/** The hit's line with its line break, or as much of a long line as is near the hit. */
function lineAround(text, hit, charsBefore, charsAfter) {
  const from = wholeCharacter(text, Math.max(hit.start - charsBefore, 0));
  const to = wholeCharacter(text, Math.min(hit.end + charsAfter, text.length));
  const lineBreak = text.slice(hit.end, to).indexOf("\n");
  return {
    start: from + text.slice(from, hit.start).lastIndexOf("\n") + 1,
    end: lineBreak < 0 ? to : hit.end + lineBreak + 1,
  };
}

/** The offset, moved on if it would split a surrogate pair. */
function wholeCharacter(text, offset) {
  return text.codePointAt(offset - 1) > 0xffff ? offset + 1 : offset;
}

function windowsAround(text, hits) {
  const windows = [];
  for (const hit of hits) {
    const line = lineAround(text, hit, HIT_CONTEXT, HIT_CONTEXT);
    const last = windows.at(-1);
    if (last && line.start <= last.end) last.end = line.end;
    else windows.push(line);
  }
  return windows;
}

/** Whether the offset is that of the line break after some text. A part that starts there shows none of that line. */
function isAtEndOfLine(text, offset) {
  return offset > 0 && text[offset] === "\n" && text[offset - 1] !== "\n";
}

/** Give each part the numbers of its first and last line. */
function numberLines(text, parts) {
  let line = 1;
  for (const part of parts) {
    const lines = text.slice(part.start, part.end).split("\n");
    part.firstLine = line + (isAtEndOfLine(text, part.start) ? 1 : 0);
    line += lines.length - 1;
    part.lastLine = Math.max(line - (lines.at(-1) === "" ? 1 : 0), part.firstLine);
  }
}

/** Draw parts until the portion is used up, and then a button for the rest. */
function addPortion(box, source, parts, hits) {
  let room = PORTION;
  let drawn = 0;
  while (drawn < parts.length && room > 0) {
    const part = parts[drawn];
    if (part.folded) {
      addFold(box, source, part);
      room -= SMALLEST_COST;
      drawn++;
      continue;
    }
    const end = Math.min(part.end, endOfPortion(source.text, part.start));
    addOpenPart(box, source, { ...part, end }, hits);
    room -= end - part.start + SMALLEST_COST;
    if (end === part.end) drawn++;
    else parts[drawn] = { ...part, start: end };
  }
  if (drawn === parts.length) return;
  const left = parts.at(-1).end - parts[drawn].start;
  const more = add(box, "button", "more", `Show more (${plural(left, "character")} to go)`);
  more.addEventListener("click", () => {
    addPortion(box, source, parts.slice(drawn), hits);
    focusOn(more.nextElementSibling); // or the keyboard would lose its place
    more.remove();
  });
}

function endOfPortion(text, start) {
  const end = start + PORTION;
  return lineAround(text, { start: end, end }, 0, HIT_CONTEXT).end;
}

function addOpenPart(box, source, { start, end, kept }, hits) {
  const element = add(box, "pre", kept ? "kept" : "removed");
  let position = start;
  if (isAtEndOfLine(source.text, start)) position++; // the element starts a line anyway
  for (const hit of hits) {
    if (hit.end <= position) continue;
    if (hit.start >= end) break;
    const hitStart = Math.max(hit.start, position);
    element.append(source.text.slice(position, hitStart));
    position = Math.min(hit.end, end);
    add(element, "mark", "", source.text.slice(hitStart, position));
  }
  element.append(source.text.slice(position, end));
}

function addFold(box, source, part) {
  const { start, end, kept, firstLine, lastLine } = part;
  const lines = firstLine === lastLine ? `line ${number(firstLine)}` : `lines ${number(firstLine)}–${number(lastLine)}`;
  const fold = add(box, "details", `fold ${kept ? "kept" : "removed"}`);
  add(fold, "summary", "", `${kept ? "kept" : "removed"}: ${plural(end - start, "character")}, ${lines}`);
  fold.addEventListener("toggle", () => addPortion(fold, source, [{ ...part, folded: false }], []), { once: true });
}

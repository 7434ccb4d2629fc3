// The strip: the transcript before and after, oldest first, on one scale of tokens.

const LEGEND = { ...OUTCOMES, thinking: "removed thinking", cut: "removed text" };
const [PAUSE_MS, SHRINK_MS] = [400, 1400];
const NARROWEST_WITH_GAP = 5; // pixels

// Each segment is drawn as the tokens that stay, and then those that go.
const segments = rows.map((row) => {
  let goneKind = row.after ? "cut" : row.outcome;
  if (!isCall(row)) goneKind = "thinking"; // nothing else is ever removed from a message
  return { row, before: row.before, after: row.after, keptKind: row.outcome, goneKind };
});

let progress = 1; // how far the lower row has shrunk, from 0 to 1
let frame = 0;

/** A segment's tokens in a row that has shrunk that far. */
const widthOf = (segment, shrunk) => segment.before + (segment.after - segment.before) * shrunk;
const shrunkOf = (canvas) => (canvas.id === "after" ? progress : 0);

function drawRow(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  const colours = Object.fromEntries(Object.keys(LEGEND).map((kind) => [kind, style.getPropertyValue(`--${kind}`)]));
  // Whole pixels keep the colours true, and the number of rectangles small, however many calls there are.
  const pixel = (tokens) => Math.round((tokens / stats.tokens_before) * canvas.width);
  const fill = (kind, left, right) => {
    if (right <= left) return;
    pen.fillStyle = colours[kind];
    pen.fillRect(left, 0, right - left, canvas.height);
  };
  let tokens = 0;
  for (const segment of segments) {
    const width = widthOf(segment, shrunkOf(canvas));
    const [left, right] = [pixel(tokens), pixel(tokens + width)];
    const middle = pixel(tokens + Math.min(segment.after, width));
    fill(segment.keptKind, left, middle);
    fill(segment.goneKind, middle, right);
    if (right - left >= NARROWEST_WITH_GAP) pen.clearRect(left, 0, 1, canvas.height);
    tokens += width;
  }
}

function drawStrip() {
  drawRow(byId("before"));
  drawRow(byId("after"));
  byId("strip").dataset.progress = progress;
}

function replay() {
  cancelAnimationFrame(frame);
  const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const start = performance.now() + PAUSE_MS;
  (function step() {
    const time = still ? 1 : Math.min(Math.max((performance.now() - start) / SHRINK_MS, 0), 1);
    progress = time * time * (3 - 2 * time);
    drawStrip();
    if (time < 1) frame = requestAnimationFrame(step);
  })();
}

/** The call under the pointer. Over a message, it is the call that comes next, if one does. */
function callAt({ target, offsetX }) {
  const wanted = (offsetX / target.clientWidth) * stats.tokens_before;
  let tokens = 0;
  for (const segment of segments) {
    tokens += widthOf(segment, shrunkOf(target));
    if (tokens > wanted && isCall(segment.row)) return segment.row;
  }
  return null;
}

function stripIsOnScreen() {
  const { top, bottom } = byId("strip").getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

function startStrip(showCall) {
  const kinds = new Set();
  for (const { before, after, keptKind, goneKind } of segments) {
    if (after > 0) kinds.add(keptKind);
    if (before > after) kinds.add(goneKind);
  }
  for (const [kind, words] of Object.entries(LEGEND)) {
    if (kinds.has(kind)) add(byId("legend"), "li", kind, words);
  }

  for (const canvas of [byId("before"), byId("after")]) {
    canvas.addEventListener("mousemove", (event) => {
      const call = callAt(event);
      canvas.title = call ? `${call.id} ${call.tool}: ${OUTCOMES[call.outcome]}` : "";
    });
    canvas.addEventListener("click", (event) => {
      const call = callAt(event);
      if (call) showCall(call);
    });
  }
  byId("replay").addEventListener("click", replay);
  addEventListener("resize", drawStrip);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawStrip);
  replay();
}

"use strict";
// Transcript text reaches the page only through textContent.
const byId = (id) => document.getElementById(id);
const { name, stats, calls, blocks } = JSON.parse(byId("data").textContent);
const number = (value) => value.toLocaleString("en");
const fate = (call) => (call.action === "drop_call" ? "gone" : call.sent === null ? "whole" : "part");
const REASONS = {
  pinned: "it is in the first or the newest messages",
  user_text: "it carries the user's words",
  provider: "the provider allows no change to it",
  protected: "its tool is protected",
  instructions: "it loaded instructions",
  task_list: "it is the newest task list",
  under_budget: "the transcript is within its budget",
  short: "its result is short",
  kept: "it scored high enough",
  over_budget: "its other lines scored too low for the budget",
  no_room: "even bare calls overran the budget",
  result_dropped: "Jev scored the call above the threshold, and its result below",
  call_dropped: "Jev scored the call and its result below the threshold",
  call_required: "Jev scored it below the threshold, but the provider needs the call",
};

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

// The headline

const saved = Math.round(100 * (1 - stats.tokens_after / (stats.tokens_before || 1)));
byId("name").textContent = `jevcompact · ${name}`;
byId("headline").textContent = `${number(stats.tokens_before)} → ${number(stats.tokens_after)} tokens, ${saved}% less`;
byId("details").textContent =
  `${number(stats.calls)} tool calls in ${Math.round(stats.ms)} ms. ` +
  `${stats.requests ? `Requests to Jev: ${stats.requests}.` : "Nothing was sent anywhere."} ` +
  "What the user and the assistant said is unchanged. Token counts are estimates.";

// The list

const rows = calls.map((call) => {
  const row = add(byId("calls"), "details", "", fate(call));
  const summary = add(row, "summary");
  add(summary, "span", call.id, "id");
  add(summary, "span", call.tool, "tool");
  add(summary, "span", call.summary, "arguments");
  add(summary, "span", call.action);
  add(summary, "span", `${number(call.before)} → ${number(call.after)}`, "tokens");
  row.addEventListener("toggle", () => explain(row, call), { once: true });
  return row;
});

function explain(row, call) {
  const scores = { "Local score": call.score, "Jev on the call": call.keep_call, "Jev on the result": call.keep_result };
  const told = Object.entries(scores).filter(([, value]) => value !== null && call.reason !== "pinned");
  const why = `${call.action} (${call.reason}): ${REASONS[call.reason] ?? ""}.`;
  add(row, "p", [why, ...told.map(([label, value]) => `${label}: ${value}.`)].join(" "), "why");
  for (const { label, stretches } of call.sections) {
    const whole = stretches.length === 2;
    add(row, "h2", whole ? label : `${label}: ${stretches.length > 1 ? "the highlighted lines stay" : "removed"}`);
    const text = add(row, "pre");
    stretches.forEach((part, at) => part && add(text, whole ? "span" : at % 2 ? "mark" : "del", part));
  }
  if (call.sent) {
    add(row, "h2", "what the agent now sees");
    add(row, "pre", call.sent);
  }
}

const haystacks = calls.map((call) => [call.id, call.tool, call.summary, call.action, call.reason].join(" ").toLowerCase());

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const action = byId("action").value;
  rows.forEach((row, at) => {
    row.hidden = (action && calls[at].action !== action) || !words.every((word) => haystacks[at].includes(word));
  });
  byId("count").value = `${number(rows.filter((row) => !row.hidden).length)} of ${number(rows.length)} calls`;
}

for (const action of new Set(calls.map((call) => call.action))) add(byId("action"), "option", action);
byId("search").addEventListener("input", filter);
byId("action").addEventListener("change", filter);
filter();

// The strip: the upper row is the transcript as it was, and the lower one shrinks to what it is now.

const strip = byId("strip");
const total = blocks.reduce((sum, [tokens]) => sum + tokens, 0) || 1;
const [ROW, LOWER, PAUSE, DURATION] = [42, 54, 400, 1400];
let progress = 0;
let frame = 0;

function* layout(shrunk) {
  let x = 0;
  for (const [tokens, at] of blocks) {
    const kept = at < 0 ? tokens : Math.min(calls[at].after, tokens);
    const [width, keptWidth] = [tokens - (tokens - kept) * shrunk, kept].map((n) => (n / total) * strip.clientWidth);
    yield { x, width, keptWidth, at };
    x += width;
  }
}

function draw() {
  [strip.width, strip.height] = [strip.clientWidth * devicePixelRatio, strip.clientHeight * devicePixelRatio];
  const pen = strip.getContext("2d");
  const style = getComputedStyle(strip);
  const colours = Object.fromEntries(["said", "whole", "part", "gone"].map((key) => [key, style.getPropertyValue(`--${key}`)]));
  pen.scale(devicePixelRatio, devicePixelRatio);
  for (const [y, shrunk] of [[0, 0], [LOWER, progress]]) {
    for (const { x, width, keptWidth, at } of layout(shrunk)) {
      const drawn = width > 3 ? width - 1 : width;
      pen.fillStyle = colours.gone;
      pen.fillRect(x, y, drawn, ROW);
      pen.fillStyle = colours[at < 0 ? "said" : fate(calls[at])];
      pen.fillRect(x, y, Math.min(keptWidth, drawn), ROW);
    }
  }
  strip.dataset.progress = progress;
}

function replay() {
  cancelAnimationFrame(frame);
  const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const start = performance.now() + PAUSE;
  (function step() {
    const time = still ? 1 : Math.min(Math.max((performance.now() - start) / DURATION, 0), 1);
    progress = time * time * (3 - 2 * time);
    draw();
    if (time < 1) frame = requestAnimationFrame(step);
  })();
}

function callAt({ offsetX, offsetY }) {
  return [...layout(offsetY < LOWER ? 0 : progress)].find(({ x, width }) => offsetX < x + width)?.at ?? -1;
}

strip.setAttribute("aria-label", `Before and after: ${byId("headline").textContent}`);
strip.addEventListener("mousemove", (event) => {
  const call = calls[callAt(event)];
  strip.title = call ? `${call.id} ${call.tool}: ${call.summary}` : "";
});
strip.addEventListener("click", (event) => {
  const row = rows[callAt(event)];
  if (!row) return;
  [row.hidden, row.open] = [false, true];
  row.firstChild.focus();
});
byId("replay").addEventListener("click", replay);
addEventListener("resize", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
addEventListener("keydown", (event) => {
  if (event.key === " " && !event.target.matches("input, select, button, summary")) replay();
  else if (event.key === "/" && !event.target.matches("input")) byId("search").focus();
  else return;
  event.preventDefault();
});
replay();

// The page: its headline, and the list of rows.
// The list is always drawn from `view`, which the browser's history holds. So the controls, the count and the rows
// cannot disagree, not even after Back.

const ROWS_PER_PAGE = 200;
const WIDEST_TOOL_COLUMN = 40; // characters; a longer name wraps
const FIRST_VIEW = { phrase: "", outcome: "", order: "place", descending: false, page: 0, open: [] };

let view = FIRST_VIEW;

function headline() {
  const { tokens_before: before, tokens_after: after } = stats;
  if (before === 0) return "The transcript is empty";
  if (!report.changed) return `${plural(before, "token")}, nothing removed`;
  const change = `${number(before)} → ${plural(after, "token")}`;
  if (after >= before) return change;
  const percent = Math.min(Math.round(100 * (1 - after / before)), 99);
  return `${change}, ${percent || "under 1"}% less`;
}

function drawHeader() {
  byId("name").textContent = `jevcompact · ${report.name}`;
  byId("headline").textContent = headline();

  const facts = [calls.length ? `${plural(calls.length, "tool call")}.` : "No tool calls with results were found."];
  if (!stats.fits) {
    byId("over-limit").hidden = false;
    byId("over-limit").textContent =
      `Still ${plural(stats.tokens_after - report.tokenLimit, "token")} over the limit of ${number(report.tokenLimit)}. ` +
      `Messages and the calls that must stay take ${number(stats.floor_tokens)} by themselves.`;
  } else if (report.tokenLimit !== null) {
    facts.push(`Within the limit of ${plural(report.tokenLimit, "token")}.`);
  }
  facts.push("What the user and the assistant said is unchanged.");
  if (stats.thinking_removed) facts.push(`${plural(stats.thinking_removed, "thinking block")} removed.`);
  if (stats.images_removed) facts.push(`${plural(stats.images_removed, "image")} removed.`);
  if (report.wasCompacted) facts.push("What an earlier compaction removed is not on this page.");
  facts.push(stats.requests ? `${plural(stats.requests, "request")} to Jev.` : "Nothing was sent anywhere.");
  facts.push("Token counts are estimates.");
  byId("details").textContent = facts.join(" ");

  const recovery = byId("recovery");
  if (report.list) addTextFold(byId("header"), "The list of removed calls, as the agent sees it", report.list);
  if (calls.some((call) => call.ref)) {
    const orAll = report.listRef ? `, or ${report.listRef} to list them` : "";
    recovery.append(`To print a call from the archive, give its reference${orAll}: `);
    add(recovery, "code", "", recallCommand("REF"));
  } else if (report.changed) {
    recovery.append("This page has the removed text, but the agent cannot recall it: this run saved no archive.");
  }
}

/** The rows that pass the view's search, in its order, and those of them that pass its filter too. */
function matchesOf({ phrase, outcome, order, descending }) {
  const pattern = patternFor(phrase);
  const direction = descending ? -1 : 1;
  const candidates = pattern || outcome === "said" ? rows : calls;
  const found = candidates.map((row) => searchRow(row, pattern)).filter(Boolean);
  found.sort((a, b) => direction * (a.row[order] - b.row[order]));
  return { found, matches: found.filter((match) => !outcome || match.row.outcome === outcome) };
}

/** Such as "3 of 97 calls and 1 message". */
function describeRows(matches) {
  const messages = matches.filter((match) => !isCall(match.row)).length;
  const words = `${number(matches.length - messages)} of ${plural(calls.length, "call")}`;
  return messages ? `${words} and ${plural(messages, "message")}` : words;
}

function drawList() {
  const { found, matches } = matchesOf(view);
  const pattern = patternFor(view.phrase);
  if (byId("search").value !== view.phrase) byId("search").value = view.phrase;
  byId("outcome").value = view.outcome;
  for (const heading of document.querySelectorAll("[data-order]")) {
    heading.ariaPressed = heading.dataset.order === view.order;
    heading.classList.toggle("descending", view.descending);
  }
  byId("count").value = [describeRows(matches), describeHits(matches)].filter(Boolean).join(" · ");
  byId("hidden").hidden = !pattern || found.length === matches.length;
  byId("hidden").textContent = `The filter hides ${plural(found.length - matches.length, "more row")} with this. Show all`;

  const pages = Math.ceil(matches.length / ROWS_PER_PAGE);
  if (view.page >= pages) view = { ...view, page: 0 };
  byId("pages").hidden = pages <= 1;
  byId("page").textContent = `Page ${number(view.page + 1)} of ${number(pages)}`;
  byId("previous").disabled = view.page === 0;
  byId("next").disabled = view.page >= pages - 1;

  byId("rows").replaceChildren();
  for (const match of matches.slice(view.page * ROWS_PER_PAGE, (view.page + 1) * ROWS_PER_PAGE)) {
    const element = addRow(byId("rows"), match);
    element.open = view.open.includes(match.row.id);
    if (element.open) addRowBody(element, match.row, pattern);
    element.addEventListener("toggle", () => {
      if (element.open) addRowBody(element, match.row, pattern);
      rememberOpenRows();
    });
  }
}

function rememberOpenRows() {
  view = { ...view, open: Array.from(document.querySelectorAll(".row[open]"), (row) => row.id) };
  history.replaceState(view, "");
}

/** Change the view. Back undoes the change, unless it only `continues` the last one. */
function go(changes, continues = false) {
  view = { ...view, page: 0, open: [], ...changes };
  if (continues) history.replaceState(view, "");
  else history.pushState(view, "");
  drawList();
}

/** The view may be that of another report, which has since been written over. */
function restoreView() {
  view = { ...FIRST_VIEW, ...history.state };
  if (!rows.some((row) => row.outcome === view.outcome)) view.outcome = "";
  drawList();
}

/** Open a call and scroll to it. A search or a filter that hides it is cleared. */
function showCall(call) {
  const placeIn = (changes) => matchesOf({ ...view, ...changes }).matches.findIndex((match) => match.row === call);
  const changes = placeIn({}) < 0 ? { phrase: "", outcome: "" } : {};
  go({ ...changes, page: Math.floor(placeIn(changes) / ROWS_PER_PAGE), open: [call.id] });
  byId(call.id).scrollIntoView();
  focusOn(byId(call.id)); // on its summary, Space would close it
}

function turnPage(step) {
  go({ page: view.page + step });
  byId("list").scrollIntoView();
  byId("rows").querySelector("summary").focus({ preventScroll: true });
}

function sortBy(order) {
  const largestFirst = order !== "place";
  go({ order, descending: order === view.order ? !view.descending : largestFirst });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const spaceIsFree = !event.shiftKey && !event.target.matches("button, summary");
  if (event.key === "/") byId("search").focus();
  else if (event.key === " " && spaceIsFree && stripIsOnScreen()) replay();
  else return;
  event.preventDefault();
}

function startList() {
  const longestTool = rows.reduce((longest, row) => Math.max(longest, row.tool.length), "Tool".length);
  byId("list").style.setProperty("--tool-characters", Math.min(longestTool, WIDEST_TOOL_COLUMN));
  for (const [outcome, words] of Object.entries(OUTCOMES)) {
    const count = rows.filter((row) => row.outcome === outcome).length;
    if (count) add(byId("outcome"), "option", "", `${words} (${number(count)})`).value = outcome;
  }
  byId("search").addEventListener("input", (event) => go({ phrase: event.target.value }, view.phrase !== ""));
  byId("outcome").addEventListener("change", (event) => go({ outcome: event.target.value }));
  for (const heading of document.querySelectorAll("[data-order]")) {
    heading.addEventListener("click", () => sortBy(heading.dataset.order));
  }
  byId("hidden").addEventListener("click", () => {
    go({ outcome: "" });
    byId("outcome").focus();
  });
  byId("previous").addEventListener("click", () => turnPage(-1));
  byId("next").addEventListener("click", () => turnPage(1));
  addEventListener("popstate", restoreView);
  restoreView();
}

drawHeader();
byId("overview").hidden = stats.tokens_before === 0;
byId("list").hidden = calls.length === 0;
startList();
startStrip(showCall);
addEventListener("keydown", onKey);

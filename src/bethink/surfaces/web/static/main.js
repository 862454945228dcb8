// Lets the browser in, shows the view that the address names, and keeps it current.

import { activityView } from "./activity/activity.js";
import { costView } from "./activity/cost.js";
import { askView } from "./finding/ask.js";
import { followAddress, refreshReader } from "./finding/reader.js";
import { searchView } from "./finding/search.js";
import { historyView } from "./keeping/history.js";
import { identityView } from "./keeping/identity.js";
import { notesView } from "./keeping/notes.js";
import { countWaiting, countWaitingSoon, reviewView } from "./keeping/review.js";
import { trustView } from "./keeping/trust.js";
import { listenForKeys, showKeys } from "./keys.js";
import { here, href, remember } from "./lib/address.js";
import { call, complaint, enter } from "./lib/api.js";
import { fill } from "./lib/dom.js";
import { followChanges } from "./lib/following.js";
import { empty, sentence } from "./lib/parts.js";
import { conversationView } from "./sessions/conversation.js";
import { projectView } from "./sessions/project.js";
import { projectsView } from "./sessions/projects.js";
import { sessionsView } from "./sessions/sessions.js";

const SCROLL_PAUSE_MILLISECONDS = 150;

// `make` gives {element, refresh(), enter()?, focus()?, tick()?}. A view is built once, so that its drafts stay as they
// were left, unless it shows the one thing that its address names. `under` is its link in the header.
const VIEWS = {
  search: { make: searchView },
  ask: { make: askView },
  projects: { make: projectsView },
  project: { make: projectView, under: "projects", isOfOneThing: true },
  sessions: { make: sessionsView },
  session: { make: conversationView, under: "sessions", isOfOneThing: true },
  memory: { make: identityView },
  notes: { make: notesView, under: "memory" },
  history: { make: historyView, under: "memory" },
  review: { make: reviewView },
  trust: { make: trustView },
  cost: { make: costView },
  activity: { make: activityView },
};

const main = document.querySelector("main");
const built = {};
let [current, currentAddress, scrollTimer] = [null, null, null];

async function navigate() {
  clearTimeout(scrollTimer);
  if (!Object.hasOwn(VIEWS, here().view)) history.replaceState(null, "", "#search");
  const { view: name, params, state } = here();
  const { make, under = name, isOfOneThing } = VIEWS[name];
  const address = href(name, { ...params, open: null });
  // A link to where one is already makes a new entry, which has no state yet.
  const isArriving = address !== currentAddress || history.state === null;
  remember({});
  if (isArriving) {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    [current, currentAddress] = [isOfOneThing ? make(params) : (built[name] ??= make()), address];
    markLink(under);
    fill(main, current.element).scrollTo(0, 0);
  }
  const view = current;
  view.enter?.();
  followAddress();
  if (isArriving) focusView();
  await view.refresh();
  view.element.classList.remove("stale");
  if (isArriving && view === current && state.scroll) main.scrollTo(0, state.scroll);
}

function markLink(name) {
  for (const link of document.querySelectorAll(".top a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.firstChild.textContent} · bethink`;
  }
}

function focusView() {
  if (current.focus) current.focus();
  else main.focus({ preventScroll: true });
}

function goTo(name) {
  if (here().view === name) focusView();
  else location.hash = name;
}

/** Review counts what waits as it loads. */
async function refresh(count) {
  // On the way back to another view, what it held must not show again: it may have been forgotten.
  for (const view of Object.values(built)) if (view !== current) view.element.classList.add("stale");
  await Promise.all([current.refresh(), refreshReader(), current !== built.review && count()]);
  // The button that was pressed may have gone with what it changed.
  if (document.activeElement === document.body && getSelection().isCollapsed) main.focus({ preventScroll: true });
}

function rememberScroll() {
  remember({ scroll: main.scrollTop });
}

async function start() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code) history.replaceState(null, "", "#search");
  addEventListener("popstate", () => (location.hash.startsWith("#code=") ? location.reload() : current && navigate()));
  document.getElementById("shortcuts").addEventListener("click", showKeys);
  let revision;
  try {
    await enter(code);
    revision = await call("/api/revision");
  } catch (error) {
    fill(main, empty("Open this page from your terminal", complaint(error)));
    return;
  }
  document.addEventListener("connection", ({ detail }) => {
    fill(document.getElementById("banner"), detail && sentence(detail)).hidden = !detail;
  });
  document.addEventListener("changed", () => refresh(countWaiting));
  main.addEventListener("scroll", () => {
    clearTimeout(scrollTimer);
    scrollTimer = setTimeout(rememberScroll, SCROLL_PAUSE_MILLISECONDS);
  });
  addEventListener("click", rememberScroll, { capture: true }); // It may lead away before that pause is over.
  listenForKeys(goTo);
  await Promise.all([navigate(), current !== built.review && countWaiting()]);
  followChanges(
    revision,
    () => refresh(countWaitingSoon),
    () => current.tick?.(),
  );
}

start();

// Lets the browser in, shows the view that the address names, and keeps the header current.

import { activityView } from "./activity.js";
import { call, complaint, enter } from "./api.js";
import { askView } from "./ask.js";
import { fill } from "./dom.js";
import { listenForKeys, showKeys } from "./keys.js";
import { memoryView } from "./memory.js";
import { empty, sentence } from "./parts.js";
import { closeReader } from "./reader.js";
import { searchView } from "./search.js";

// This also keeps a daemon that started by itself from leaving while the page is open.
const REVIEW_MILLISECONDS = 20_000;

const main = document.querySelector("main");
const banner = document.getElementById("banner");

// A view is {element, refresh(), focus()?, isLive?}. Each is built once, so that it is found as it was left.
// A live one shows what agents change, and is fetched again when the owner comes back to the tab.
const views = {};
let current = null;

function navigate(name) {
  current = views[name] ?? views.search;
  if (location.hash !== `#${name}`) location.hash = name;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = views[link.hash.slice(1)] === current ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.firstChild.textContent} · bethink`;
  }
  if (main.firstChild !== current.element) {
    closeReader();
    fill(main, current.element).scrollTo(0, 0);
    current.refresh();
  }
  if (current.focus) current.focus();
  else main.focus();
}

async function countWaiting() {
  const { notes, files } = await call("/api/memory/review");
  const count = fill(document.getElementById("waiting"), notes.length + files.length);
  count.hidden = !count.textContent;
}

async function refresh() {
  await Promise.all([current.refresh(), countWaiting().catch(complaint)]);
  // The button that was pressed may have gone with what it changed.
  if (document.activeElement === document.body) main.focus({ preventScroll: true });
}

function viewInAddress() {
  const name = location.hash.slice(1);
  return Object.hasOwn(views, name) ? name : "search";
}

async function start() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code) history.replaceState(null, "", "#search");
  addEventListener("hashchange", () => {
    if (location.hash.startsWith("#code=")) location.reload();
    else if (current && views[viewInAddress()] !== current) navigate(viewInAddress());
  });
  document.getElementById("shortcuts").addEventListener("click", showKeys);
  try {
    await enter(code);
    await countWaiting();
  } catch (error) {
    fill(main, empty("Open this page from your terminal", complaint(error)));
    return;
  }
  Object.assign(views, { search: searchView(), ask: askView(), memory: memoryView(), activity: activityView() });
  history.replaceState(null, "", `#${viewInAddress()}`);
  document.addEventListener("connection", ({ detail }) => {
    fill(banner, detail && sentence(detail)).hidden = !detail;
  });
  document.addEventListener("changed", refresh);
  document.addEventListener("visibilitychange", () => !document.hidden && current.isLive && refresh());
  setInterval(() => countWaiting().catch(complaint), REVIEW_MILLISECONDS);
  listenForKeys(navigate);
  navigate(viewInAddress());
}

start();

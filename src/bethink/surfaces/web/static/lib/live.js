// A part of a view that is fetched again after every change, without disturbing whoever is using it.

import { here, remember } from "./address.js";
import { complaint, latestOnly, Outage } from "./api.js";
import { button, el, fill } from "./dom.js";
import { bookmarkFocus } from "./focus.js";
import { problem } from "./parts.js";

const LONGEST_PRESS_MILLISECONDS = 3000;

// To replace an element between the press and the release would swallow the click.
let released = Promise.resolve();
addEventListener("pointerdown", () => {
  released = new Promise((resolve) => {
    for (const name of ["pointerup", "pointercancel"])
      addEventListener(name, () => setTimeout(resolve), { once: true });
    setTimeout(resolve, LONGEST_PRESS_MILLISECONDS);
  });
});

/** `load(signal)` gives data, and `draw(data)` its elements. Data that is as it was is not drawn again. */
export function live(load, draw) {
  const element = el("div.live");
  const nextSignal = latestOnly();
  let shown = null;

  async function refresh(...details) {
    const signal = nextSignal();
    element.ariaBusy = "true";
    try {
      const data = await load(signal, ...details);
      await released;
      signal.throwIfAborted();
      if (shown !== (shown = JSON.stringify(data))) redraw(element, draw(data));
    } catch (error) {
      const message = complaint(error);
      if (!message || (error instanceof Outage && shown)) return; // The banner tells of an outage.
      shown = null;
      fill(element, problem(message));
    } finally {
      if (!signal.aborted) element.ariaBusy = null;
    }
  }

  return { element, refresh };
}

function redraw(element, children) {
  const returnFocus = element.contains(document.activeElement) && bookmarkFocus();
  const folds = () => [...element.querySelectorAll("details[data-key]")];
  const wasOpen = new Map(folds().map((each) => [each.dataset.key, each.open]));
  fill(element, children);
  for (const each of folds()) each.open = wasOpen.get(each.dataset.key) ?? each.open;
  if (returnFocus) returnFocus();
}

/** How much of a long list is shown. That belongs to the history entry, so reload and Back find as much. */
export function portion(name, step, refresh, most = Infinity) {
  const size = () => Math.min(here().state[name] ?? step, most);
  const grow = () => {
    remember({ [name]: size() + step });
    return refresh();
  };
  return {
    size,
    more: (isCut, label = "Show more") => isCut && size() < most && button(label, grow, { look: "wide" }),
  };
}

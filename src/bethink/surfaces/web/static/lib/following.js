// Notices changes that are made elsewhere. That also keeps a daemon that started by itself from leaving, but a tab
// that has been out of sight for hours lets it go.

import { call, complaint } from "./api.js";

const WATCHED_MILLISECONDS = 1000;
const HIDDEN_MILLISECONDS = 20_000;
const FORSAKEN_MILLISECONDS = 4 * 3_600_000;
// While a large import changes something at every moment, the page takes only this share of the time.
const BUSIEST_SHARE = 0.2;

export async function followChanges(revision, refresh, tick) {
  let [seen, rest, lastInSight] = [revision.text, 0, Date.now()];
  for (;;) {
    await pause(document.hidden ? HIDDEN_MILLISECONDS : Math.max(WATCHED_MILLISECONDS, rest));
    if (!document.hidden) lastInSight = Date.now();
    if (Date.now() - lastInSight > FORSAKEN_MILLISECONDS) continue;
    const began = performance.now();
    try {
      const { text } = await call("/api/revision");
      if (document.hidden) continue;
      const isNews = text !== seen;
      seen = text;
      await (isNews ? refresh() : tick());
    } catch (error) {
      seen = null;
      Promise.resolve(error).then(complaint); // A bug is reported, but does not end the following.
    }
    rest = Math.min((performance.now() - began) / BUSIEST_SHARE, HIDDEN_MILLISECONDS);
  }
}

/** It ends early when the owner comes back to the tab. */
function pause(milliseconds) {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", end);
      resolve();
    };
    const timer = setTimeout(end, milliseconds);
    document.addEventListener("visibilitychange", end);
  });
}

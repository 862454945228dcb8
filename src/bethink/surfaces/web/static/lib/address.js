// Where the owner is. The address holds the view and ids. What was typed goes in the history entry's state, which
// survives reload and Back too, but is never listed in the browser's history.

export function here() {
  const [view, query] = location.hash.slice(1).split("?");
  return { view, params: Object.fromEntries(new URLSearchParams(query)), state: history.state ?? {} };
}

export function href(view, params = {}) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value != null && value !== ""));
  return `#${view}${query.size ? `?${query}` : ""}`;
}

/** Changes some of the address's parameters, without leaving the view. With `isStep`, Back returns to before it. */
export function amend(changes, { isStep = false } = {}) {
  const { view, params, state } = here();
  history[isStep ? "pushState" : "replaceState"](state, "", href(view, { ...params, ...changes }));
}

export function remember(changes) {
  const state = { ...history.state, ...changes };
  if (JSON.stringify(state) !== JSON.stringify(history.state)) history.replaceState(state, "");
}

/** `where` is a summary, a provenance, or anything else with a session and a harness. */
export function sessionHref({ session, harness }, more = {}) {
  return href("session", { id: session, harness, ...more });
}

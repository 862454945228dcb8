// Keeps the keyboard's place when what it was on is drawn anew. An item that can be found again has a `data-key`.

const CONTROLS = "a[href], button, input, select, textarea, summary, [tabindex]";

/** Gives a function that returns to the same control, or else to the item that has taken its item's place. */
export function bookmarkFocus() {
  const active = document.activeElement;
  const scope = active.closest(".live");
  if (!scope) return () => {};
  const item = active.closest(".live [data-key]");
  const peers = () => [...scope.querySelectorAll("[data-key]")].filter((each) => each.tagName === item.tagName);
  const [itemAt, controlAt] = [item && peers().indexOf(item), controlsOf(item ?? scope).indexOf(active)];
  return () => {
    if (active.isConnected) return;
    const same = item ? peers().find((each) => each.dataset.key === item.dataset.key) : scope;
    const successor = same ?? peers()[itemAt] ?? peers().at(-1);
    const controls = successor ? controlsOf(successor) : [];
    ((same && controls[controlAt]) ?? controls[0] ?? scope.closest("main"))?.focus({ preventScroll: Boolean(same) });
  };
}

function controlsOf(element) {
  return [...(element.matches(CONTROLS) ? [element] : []), ...element.querySelectorAll(CONTROLS)];
}

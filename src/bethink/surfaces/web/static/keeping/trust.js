// The Trust view: the sources that taint sessions, how much each hides, and the owner's vouches.

import { call } from "../lib/api.js";
import { button, el, fill, form } from "../lib/dom.js";
import { live, portion } from "../lib/live.js";
import { reportingIn } from "../lib/notices.js";
import { facts, gauge, hint, section, titled } from "../lib/parts.js";
import { counted } from "../lib/wording.js";
import { askToVouch, previewVouch, withdraw } from "./vouching.js";

const STEP = 12;
const UNKNOWN = "unknown";
const ABOUT =
  "Once a session reads outside text, what it says next is kept from other sessions, in case that text misled it. " +
  "Vouch for a source that you trust to release it.";

export function trustView() {
  const load = async (signal) => ({
    ...(await call("/api/memory/taint-sources", { explain: true }, signal)),
    size: shown.size(),
  });
  const lists = live(load, draw);
  const shown = portion("sources", STEP, lists.refresh);

  function draw({ sources, vouches = [], characters, size }) {
    const tainting = sources.filter((each) => !each.vouched);
    const rows = tainting.slice(0, size).map((each) => sourceRow(each, characters));
    const total = `Together they hide ${counted(characters, "character")}. Text that several have touched needs a vouch for each.`;
    return [
      vouches.length > 0 && section("You vouch for", null, el("ul.card.rows", vouches.map(vouchRow))),
      section(
        "Sources that taint",
        rows.length > 0 && total,
        rows.length ? el("ul.card.rows", rows) : hint("No source taints any session"),
        shown.more(tainting.length > size),
      ),
    ];
  }

  const byName = section(
    "Vouch by name",
    "A host, all of an owner's repositories, an MCP server or a folder.",
    nameForm(),
  );
  return { element: titled("Trust", ABOUT, lists.element, byName), refresh: lists.refresh };
}

function sourceRow({ source, sessions, characters, releases }, total) {
  const isUnknown = source === UNKNOWN;
  const effect = releases ? `a vouch releases ${releases.toLocaleString()}` : "other sources hide it too";
  const alone = isUnknown ? "vouch for its sessions one by one" : characters > 0 && effect;
  return el(
    "li.source",
    { "data-key": source },
    el(
      "div",
      el("h3", isUnknown ? "Sources that cannot be named" : el("bdi", source)),
      facts(counted(sessions, "session"), `hides ${counted(characters, "character")}`, alone),
    ),
    gauge(total ? characters / total : 0, `Share that ${source} hides`, "full"),
    isUnknown
      ? el("a.button.stop", { href: "#sessions" }, "Sessions")
      : button("Vouch…", () => previewVouch(source), { look: "stop" }),
  );
}

function vouchRow(source) {
  const tool = button("Withdraw…", () => withdraw(source), { look: "stop" });
  return el("li.source", { "data-key": `vouch ${source}` }, el("h3", el("bdi", source)), tool);
}

function nameForm() {
  const placeholder = "docs.python.org, github.com/acme/* or mcp:linear";
  const name = el("input", { required: true, placeholder, "aria-label": "Source", spellcheck: "false" });
  const failure = el("div");
  const preview = reportingIn(failure, async () => {
    fill(failure);
    await askToVouch(name.value);
  });
  return form("", preview, el("div.entering", name, el("button", "Preview…")), failure);
}

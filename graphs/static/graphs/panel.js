// The details of what is selected.
import { copyText, h, sentence } from "../hearth/dom.js";

const KIND_LABELS = { profile: "profile", hlo: "HLO module", includes: "header set" };
const LINKS_AT_FIRST = 12;
const LONGEST_DETAIL_BESIDE = 24;

export function linkButton({ label, state, detail }, go, role = null) {
  return h("button", { class: role, title: detail || null, onclick: () => go(state) }, label);
}

export function panelView(panel, host, go, { closes, hasSource }) {
  const { title, subtitle, facts = [], actions = [], places = [], sections = [], related = [] } = panel;
  const historyUrl = panel.history && host.historyUrl(...panel.history);
  const buttons = [
    ...actions.map((link) => linkButton(link, go)),
    panel.path_end && !host.offline && pathButtons(panel.path_end, host.get("from"), go),
    hasSource && h("button", { onclick: () => go({ tab: "source" }) }, "Source"),
    historyUrl && h("a", { class: "button", href: historyUrl }, "History"),
    ...related.flatMap(([kind, select]) =>
      host
        .relatedLinks(kind, select)
        .map(({ name, url }) => h("a", { class: "button", href: url }, `In ${KIND_LABELS[kind]} ${name}`)),
    ),
  ].filter(Boolean);
  const close = h(
    "button",
    { class: "quiet", "aria-label": "Close the details", onclick: () => go({ select: "" }) },
    "✕",
  );
  return [
    h(
      "header",
      {},
      h("div", {}, h("h2", {}, title), subtitle && h("p", { class: "muted" }, sentence(subtitle))),
      closes && close,
    ),
    buttons.length && h("div", { class: "actions" }, buttons),
    facts.length &&
      h(
        "dl",
        {},
        facts.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
      ),
    places.length &&
      h(
        "ul",
        { class: "graph-links" },
        places.map((place) => placeView(place, host)),
      ),
    ...sections
      .filter((section) => section.links || section.text || section.note)
      .map((section) => sectionView(section, go)),
  ].filter(Boolean);
}

function pathButtons(end, start, go) {
  if (start === end)
    return h("button", { "aria-pressed": "true", onclick: () => go({ from: "" }) }, "Now select the other end");
  const paths = { between: [start, end], from: "", around: "", open: "", full: "" };
  return start
    ? linkButton({ label: `Paths between ${start} and here`, state: paths }, go)
    : linkButton({ label: "Paths from here…", state: { from: end } }, go);
}

function placeView({ file, line, label }, host) {
  const name = h("code", {}, line ? `${file}:${line}` : file);
  const url = host.codeUrl(file, line);
  return h("li", {}, url ? h("a", { href: url, rel: "noreferrer" }, name) : name, h("span", { class: "muted" }, label));
}

function sectionView({ title, links = [], text, note }, go) {
  // Details stand all beside their links or all under them, so that a list has one shape.
  const detailTag = links.some(({ detail }) => detail?.length > LONGEST_DETAIL_BESIDE) ? "small" : "span";
  const item = (link) =>
    h(
      "li",
      {},
      link.state ? linkButton(link, go, "quiet") : h("span", {}, link.label),
      h(detailTag, { class: "muted" }, link.detail),
      link.remark && h("small", { class: "muted" }, link.remark),
    );
  const shown = links.length > LINKS_AT_FIRST + 3 ? LINKS_AT_FIRST : links.length;
  const list = h("ul", { class: "graph-links" }, links.slice(0, shown).map(item));
  const showRest = (event) => {
    list.append(...links.slice(shown).map(item));
    list.children[shown].querySelector("button")?.focus();
    event.target.remove();
  };
  return h(
    "section",
    {},
    h("h3", {}, sentence(title), text && h("button", { class: "quiet", onclick: () => copyText(text) }, "Copy")),
    text && h("pre", {}, text),
    shown > 0 && list,
    shown < links.length && h("button", { class: "quiet", onclick: showRest }, `${links.length - shown} more`),
    note && h("p", { class: "muted" }, sentence(note)),
  );
}

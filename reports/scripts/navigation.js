// Shows the view that the address names.

const [summary, view, menu] = ["summary", "view", "menu"].map((id) => document.getElementById(id));
const reportTitle = document.title;
// A view gives its line of context, its heading, and the rest, or nothing if it is not held.
const VIEWS = new Map([
  ["list", listView],
  ["session", sessionView],
  ["miss", missView],
  ["action", actionView],
  ["topic", topicView],
]);

function absentView(kind, name) {
  const verb = { session: "session", miss: "explain", endpoint: "explain" }[kind];
  return [
    [],
    "This file does not hold that.",
    verb && element("p", "If the logs do: ", command(verb, name)),
  ];
}

function render() {
  const [kind, name] =
    [...address()].find(([key]) => VIEWS.has(key) || Object.hasOwn(KINDS, key)) ?? [];
  [summary.hidden, view.hidden] = [Boolean(kind), !kind];
  for (const each of menu.children) {
    each.ariaCurrent = each.hash === (kind ? hrefOf(kind, name) : "") ? "page" : null;
  }
  if (!kind) {
    view.replaceChildren();
    showRows(summary);
    document.title = reportTitle;
    return summary;
  }
  const made = VIEWS.has(kind) ? VIEWS.get(kind)(name) : groupView(kind, name);
  const [context, heading, ...rest] = made || absentView(kind, name);
  view.replaceChildren(
    element("p.kicker", context),
    element("h1.long", heading),
    ...rest.flat(3).filter(Boolean),
  );
  if (kind === "topic") showRows(view);
  document.title = `${view.querySelector("h1").textContent} · ${reportTitle}`;
  return view;
}

// A new entry has no state. One that is returned to has the link that was followed from it.
function navigated() {
  const shown = render();
  const followed = shown.querySelectorAll("a")[history.state?.link];
  const target = followed ?? Object.assign(shown.querySelector("h1"), { tabIndex: -1 });
  target.focus({ preventScroll: true });
  if (!history.state) {
    history.replaceState({}, "");
    scrollTo(0, 0);
  }
}

menu.append(
  Object.assign(element("a", "Summary"), { href: "#" }),
  ...[...topics.keys()].map((name) => link("topic", name, name)),
  ...Object.keys(KINDS)
    .filter(hasList)
    .map((kind) => link("list", kind, listTitle(kind))),
);
menu.hidden = false;
leadFrom(summary);
addEventListener("click", ({ target }) => {
  const place = [...(view.hidden ? summary : view).querySelectorAll("a")].indexOf(
    target.closest("a"),
  );
  if (place >= 0) history.replaceState({ link: place }, "");
});
addEventListener("popstate", navigated);
history.replaceState(history.state ?? {}, "");
render();

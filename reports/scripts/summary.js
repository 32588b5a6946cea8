// Makes the summary's names and charts lead to the views that this file holds.

// What the page has folded away, each a view now.
const topics = new Map(
  [...document.querySelectorAll(".topic")].map((each) => [each.dataset.name, [...each.children]]),
);

function topicView(name) {
  const [title, body] = topics.get(name) ?? [];
  return title && [[reportTitle], title.textContent, body];
}

function hasList(kind) {
  if (kind === "session") return data.totals.sessions;
  if (kind === "miss") return data.totals.misses;
  return groupsOf(kind).filter((each) => each.name).length > (kind === "source" ? 1 : 0);
}

function isHeld(kind, name) {
  if (kind === "list") return hasList(name);
  if (kind === "topic") return topics.has(name);
  if (kind === "action") return actionOf(name);
  if (kind === "session") return sessionsById.has(name);
  return kind === "miss" ? missesById.has(name) : groupOf(kind, name);
}

/** A day's bar can be a pixel wide, so the nearest counts. */
function leadFromDays(svg) {
  const bars = [...svg.querySelectorAll(".role-mark [aria-label]")];
  svg.onpointermove = svg.onclick = (event) => {
    const boxes = bars.map((bar) => bar.getBoundingClientRect());
    const distances = boxes.map((box) => Math.abs(box.x + box.width / 2 - event.x));
    const nearest = bars[distances.indexOf(Math.min(...distances))];
    const day = groupOf("day", nearest?.getAttribute("aria-label"));
    svg.classList.toggle("leads", Boolean(day));
    svg.parentNode.title = day ? `${day.name}: ${money(day.cost)}` : "";
    if (day && event.type === "click") location.hash = hrefOf("day", day.name);
  };
}

function leadFrom(summary) {
  for (const each of summary.querySelectorAll("a[data-kind]")) {
    const { kind, name } = each.dataset;
    if (isHeld(kind, name)) each.href = hrefOf(kind, name);
  }
  summary.querySelectorAll(".days svg").forEach(leadFromDays);
  // A title is read from the log only for the page's data.
  for (const each of summary.querySelectorAll(".session a[href]"))
    each.textContent = sessionsById.get(each.dataset.name).name;
  summary.querySelectorAll(".topic").forEach((each) => each.remove());
}

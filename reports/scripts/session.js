// The view of one session.

const MAX_NAMES = 4; // of its projects, models or teams

function contextPanel({ context }) {
  const columns = [
    { title: "Part", key: (row) => row[0] },
    numbers("Cost", 1, money),
    numbers("Share", 2, percent),
  ];
  return (
    context.length &&
    element(
      "section",
      element("h3", "What filled the context"),
      note("An estimate of what each part cost to send, again and again."),
      table("context", columns, context),
    )
  );
}

function planPanel({ details: { savings }, slices }) {
  const planned = data.actions.filter((action) => action.isInPlan); // they come first
  if (!savings.length || !planned.length) return null;
  const rows = planned.map((action, place) => [action, savings[place]]).filter(([, saving]) => saving);
  const total = rows.reduce((sum, [, saving]) => sum + saving, 0);
  const { cost } = summed(slices.filter(isInPeriod));
  const columns = [
    {
      title: "Change",
      key: ([action]) => action.title,
      cell: ([action]) => link("action", action.id, prose(action.title)),
    },
    numbers("Saving", 1, money),
  ];
  const verdict =
    total > 0
      ? `About ${money(total)} (${percent(total / cost)}), replayed on these calls.`
      : total
        ? `Nothing: replayed on these calls, it costs about ${money(-total)} more.`
        : "Nothing: its changes do not touch this session.";
  return element(
    "section",
    element("h3", "What the plan would have saved here"),
    element("p", verdict),
    rows[1] && note("Each change is counted after those before it in the plan."),
    rows.length && table("plan", columns, rows),
  );
}

function aboutSession({ id, name, start, end, slices, pullRequests }) {
  const names = (kind) => [...new Set(slices.map((slice) => slice[kind]))].slice(0, MAX_NAMES);
  const links = (kind) => names(kind).map((each) => groupLink(kind, each));
  const until = time(start, 10) === time(end, 10) ? time(end).split(" ")[1] : time(end);
  const dates = time(start) + (time(start) === time(end) ? "" : ` to ${until}`);
  const facts = [
    ...links("project"),
    dates && `${dates} (${data.timezone})`,
    ...links("model"),
    ...links("team"),
    pullRequests && `Pull request: ${pullRequests}`,
    name !== id && element("code", id),
  ];
  return element("p.note.long", dotted(facts));
}

function sessionBody(session) {
  const { details, id } = session;
  const ownMisses = missSection(session.missList, session.misses, "session");
  if (!details) {
    const why = "To keep this file small, only costlier sessions have a timeline. For this one: ";
    return [element("p.warning", why, command("session", id)), ownMisses];
  }
  const bars = barsOf(session);
  const runs = `A bar or row is ${details.callsPerBar} calls: the sizes of the worst, and the cost of all.`;
  return element(
    "div.beside",
    element("div", timeline(details, bars), details.callsPerBar > 1 && note(runs)),
    element("aside", contextPanel(details), planPanel(session)),
    element("div", ownMisses, element("h2", "Call by call"), callTable(bars)),
  );
}

function sessionView(id) {
  const session = sessionsById.get(id);
  if (!session) return null;
  const more = "It has more calls on other days. For all of them: ";
  const inside = summed(session.slices.filter(isInPeriod));
  return [
    [link("list", "session", "Sessions")],
    session.name,
    aboutSession(session),
    element("p.lead", wasteSentence(session, session.slices)),
    inside.calls < session.calls &&
      note(`In the report's period: ${inside.calls ? wasteSentence(inside, []) : "no call."}`),
    session.hasOtherDays && note(more, command("session", id)),
    sessionBody(session),
  ];
}

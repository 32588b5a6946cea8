// The evidence for one action: the sessions in which it saves, and the misses that it ends.

const actionOf = (id) => data.actions.find((action) => action.id === id);

/** Links to the changes that end misses like those of a slice. */
function actionsFor({ cause, source, team, endpoint }) {
  const own = data.actions.filter(
    (each) =>
      !endpoint && each.cause === cause && each.source === source && (!each.team || each.team === team),
  );
  const links = own.map((each) => link("action", each.id, prose(each.title)));
  return own.length && note("Advice that is about such misses: ", dotted(links));
}

function actionView(id) {
  const action = actionOf(id);
  if (!action) return null;
  const savingIn = (session) => session.details?.savings[data.actions.indexOf(action)];
  const rows = sessions
    .filter(savingIn)
    .map((session) => ({ ...summed(session.slices.filter(isInPeriod)), session }));
  const figures = [
    numbers("Calls", "calls", count, true),
    numbers("Cost", "cost", money),
    { title: "Saving", key: ({ session }) => savingIn(session), format: money },
  ];
  const isOwn = (slice) =>
    slice.session ? savingIn(slice.session) : slice.source === action.source && !slice.endpoint;
  const ended = misses.filter(
    ({ slice }) =>
      slice.cause === action.cause &&
      isInPeriod(slice) &&
      isOwn(slice) &&
      (!action.team || slice.team === action.team),
  );
  const isCut = sessions.some((each) => !each.details) || sessions.length < data.totals.sessions;
  return [
    dotted([
      groupLink("source", action.source),
      groupLink("team", action.team),
      groupLink("cause", action.cause),
    ]),
    prose(action.title),
    element("p.lead", prose(action.lead)),
    rows.length && [
      element("h2", "What it saves in each session"),
      isCut && note("To keep this file small, only the costlier sessions are here."),
      sessionTable(rows, figures),
    ],
    missSection(ended, ended.length),
  ];
}

// The tables of groups, sessions and misses.

function sumColumns(isOfCause) {
  if (isOfCause)
    return [numbers("Misses", "misses", count), numbers("Re-billed", "rebilled", money)];
  return [
    numbers("Calls", "calls", count, true),
    numbers("Misses", "misses", count, true),
    // Where no miss could have been seen, the waste is not known to be nothing.
    { ...numbers("Waste", "waste", money), key: (row) => (row.judged ? row.waste : undefined) },
    numbers("Cost", "cost", money),
  ];
}

const byLast = (columns) => `-${columns.length - 1}`;

function groupTable(kind, rows, isOfCause = kind === "cause") {
  const title = (row) => groupTitle(kind, row.name);
  const tag = ({ name }) =>
    (kind === "cause" && data.causes[name].isExpected && "expected") ||
    (kind === "day" && name && !isInPeriod({ day: name }) && "outside the period");
  const cell = (row) => [
    link(kind, row.name, title(row)),
    ...(tag(row) ? [" ", element("span.tag", tag(row))] : []),
  ];
  const words = (row) => `${title(row)} ${row.name ?? ""}`;
  const first = { title: KINDS[kind], key: title, words, cell };
  const columns = [first, ...sumColumns(isOfCause)];
  return table(kind, columns, rows, byLast(columns));
}

/** Each row is a session's sums, in the whole report or in one group. */
function sessionTable(rows, figures = sumColumns()) {
  const origin = (session) => [session.slices[0]?.user, session.project];
  const uses = (session) => session.slices.flatMap((each) => [each.model, each.source, each.team]);
  const columns = [
    {
      title: "Session",
      key: ({ session }) => session.name,
      words: ({ session }) =>
        [session.title, session.id, session.pullRequests, ...origin(session), ...uses(session)].join(" "),
      cell: ({ session }) => [
        sessionLink(session),
        element("small", dotted([...origin(session), session.pullRequests])),
        startLine(session.start),
      ],
    },
    startColumn("Started", ({ session }) => session.start),
    ...figures,
  ];
  return table("sessions", columns, rows, byLast(columns));
}

/** Links to where a miss happened, but for the kind of view that lists it. */
function placeOf({ slice }, hiddenKind) {
  if (hiddenKind === "endpoint") return [sessionLink(slice.session)];
  const endpoint = groupLink("endpoint", slice.endpoint);
  const named = endpoint && element("span", "Endpoint ", endpoint);
  return hiddenKind === "session" ? [named] : [named, sessionLink(slice.session), slice.project];
}

function missTable(rows, hiddenKind) {
  const columns = [
    {
      title: "Miss",
      key: (miss) => miss.cause.title,
      words: ({ id, cause, confidence, evidence, slice }) =>
        [
          id,
          cause.title,
          confidence,
          evidence,
          slice.session?.name,
          slice.session?.pullRequests,
          slice.endpoint && groupTitle("endpoint", slice.endpoint),
          slice.project,
          slice.model,
        ].join(" "),
      cell: (miss) => [
        link("miss", miss.id, miss.cause.title),
        " ",
        element("span.tag", miss.cause.isExpected ? "expected" : miss.confidence),
        element("small", prose(miss.evidence)),
        element("small", dotted(placeOf(miss, hiddenKind))),
        startLine(miss.call.start),
      ],
    },
    startColumn("Time", (miss) => miss.call.start),
    numbers("Tokens", "tokens", count, true),
    numbers("Re-billed", "rebilled", money),
  ];
  return table("misses", columns, rows, byLast(columns));
}

function missesLeftOut(held, all) {
  return (
    held < all &&
    note(
      `${plural(all - held, "cheaper miss")} of ${count(all)} left out, to keep this file small. All are listed by `,
      command("analyze --json"),
    )
  );
}

function missSection(rows, all, hiddenKind) {
  return all
    ? [
        element("h2", "Misses"),
        rows.length && missTable(rows, hiddenKind),
        missesLeftOut(rows.length, all),
      ]
    : [];
}

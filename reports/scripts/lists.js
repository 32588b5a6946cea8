// The tables of groups, sessions and misses.

function sumColumns(isOfCause) {
  if (isOfCause)
    return [numbers("Misses", "misses", count), numbers("Re-billed", "rebilled", money)];
  return [
    numbers("Calls", "calls", count, true),
    numbers("Misses", "misses", count, true),
    numbers("Waste", "waste", money),
    numbers("Cost", "cost", money),
  ];
}

const byLast = (columns) => `-${columns.length - 1}`;

function groupTable(kind, rows) {
  const title = (row) => groupTitle(kind, row.name);
  const isExpected = (row) => kind === "cause" && data.causes[row.name].isExpected;
  const cell = (row) =>
    [
      link(kind, row.name, title(row)),
      isExpected(row) && [" ", element("span.tag", "expected")],
    ].flat();
  const columns = [{ title: KINDS[kind], key: title, cell }, ...sumColumns(kind === "cause")];
  return table(kind, columns, rows, byLast(columns));
}

/** Each row is a session's sums, in the whole report or in one group. */
function sessionTable(rows, isOfCause) {
  const origin = (session) => [session.slices[0]?.user, session.project];
  const columns = [
    {
      title: "Session",
      key: ({ session }) => session.name,
      words: ({ session }) => [session.title, session.id, ...origin(session)].join(" "),
      cell: ({ session }) => [sessionLink(session), element("small", dotted(origin(session)))],
    },
    startColumn("Started", ({ session }) => session.start),
    ...sumColumns(isOfCause),
  ];
  return table("sessions", columns, rows, byLast(columns));
}

function missTable(rows, namesSessions = true) {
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
          slice.session.name,
          slice.project,
          slice.model,
        ].join(" "),
      cell: (miss) => [
        link("miss", miss.id, miss.cause.title),
        " ",
        element("span.tag", miss.cause.isExpected ? "expected" : miss.confidence),
        element("small", miss.evidence),
        namesSessions &&
          element("small", dotted([sessionLink(miss.slice.session), miss.slice.project])),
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
      `${plural(all - held, "cheaper miss")} of ${count(all)} left out, to keep this file small. To see one: `,
      command("explain", "REQUEST_ID"),
    )
  );
}

function missSection(rows, all, namesSessions) {
  return all
    ? [
        element("h2", "Misses"),
        rows.length && missTable(rows, namesSessions),
        missesLeftOut(rows.length, all),
      ]
    : [];
}

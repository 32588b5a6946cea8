// The lists, and the view of one day, project, model, cause or other group.

/** A sum, such as a batch's, stands for calls whose number is not known. */
function callsAndSums({ calls, sums }) {
  if (!sums) return plural(calls, "call");
  const named = `${plural(sums, "sum")} of calls`;
  return calls > sums ? `${plural(calls - sums, "call")} and ${named}` : named;
}

function wasteSentence(sums, parts) {
  const wasted = Map.groupBy(
    parts.filter((each) => each.cause && each.waste),
    (each) => each.cause,
  );
  const [main] = [...wasted]
    .map(([cause, own]) => ({ cause, ...summed(own) }))
    .sort((a, b) => b.waste - a.waste);
  const opening = `${callsAndSums(sums)} cost ${money(sums.cost)}`;
  if (sums.cost === null) return `${callsAndSums(sums)}, with no known price.`;
  if (!sums.waste) return `${opening}.`;
  const isWhole = main && summed(parts).calls === sums.calls;
  const why =
    main?.cause === "unexplained"
      ? "the logs show no cause for the largest part"
      : `main cause: ${data.causes[main?.cause]?.title.toLowerCase()}`;
  const ending = isWhole ? `; ${why} (${money(main.waste)})` : "";
  return `${opening}, and ${money(sums.waste)} of it (${percent(sums.waste / sums.cost)}) was wasted on cache misses${ending}.`;
}

const allSessions = (lead) => note(`${lead} All are listed by `, command("usage --by session"));

function sessionsNote(held) {
  const absent = data.totals.sessions - held.length;
  const plain = held.filter((each) => !each.session.details).length;
  const parts = [
    absent && `${plural(absent, "cheaper session")} ${absent === 1 ? "is" : "are"} left out`,
    plain && `${count(plain)} ${plain === 1 ? "is" : "are"} listed without a timeline`,
  ].filter(Boolean);
  return parts.length && allSessions(`To keep this file small, ${parts.join(", and ")}.`);
}

/** The sums of these slices for each value of one of their fields, in that field. */
function summedBy(field, parts) {
  const grouped = Map.groupBy(
    parts.filter((slice) => slice[field]),
    (slice) => slice[field],
  );
  return [...grouped].map(([name, own]) => ({ ...summed(own), [field]: name, name }));
}

const independentNote = (calls) =>
  calls && note(`${plural(calls, "independent call")} ${calls === 1 ? "is" : "are"} in no session.`);

function sessionList() {
  const rows = summedBy("session", slices.filter(isInPeriod));
  return [
    plural(data.totals.sessions, "session"),
    independentNote(data.totals.independent),
    sessionsNote(rows),
    sessionTable(rows),
  ];
}

function missList() {
  const { rebilled, waste } = summed(groupsOf("cause"));
  const rest = rebilled > waste && ` Of that, ${money(waste)} is waste, and the rest was expected.`;
  const rows = misses.filter((miss) => isInPeriod(miss.slice));
  return [
    plural(data.totals.misses, "cache miss"),
    rebilled && element("p.lead", `Re-billed: ${money(rebilled)}.`, rest),
    missesLeftOut(rows.length, data.totals.misses),
    rows.length && missTable(rows),
  ];
}

function groupList(kind) {
  const rows = groupsOf(kind);
  const cut = data.cutKinds.includes(kind) && note("Only the costliest are in this file.");
  return rows.length && [listTitle(kind), cut, groupTable(kind, rows)];
}

function listView(kind) {
  const made = kind === "session" ? sessionList() : kind === "miss" ? missList() : groupList(kind);
  return made && [[reportTitle], ...made];
}

function groupLead(kind, group, parts) {
  if (kind !== "cause") {
    const isOutside = kind === "day" && group.name && !isInPeriod({ day: group.name });
    return [
      element("p.lead", wasteSentence(group, parts)),
      isOutside && note("This day is outside the report's period, and in none of its totals."),
    ];
  }
  const cause = data.causes[group.name];
  const sum = `${plural(group.misses, "miss")} re-billed ${money(group.rebilled)}.`;
  return [element("p.lead", `${sum} ${cause.explanation}`), remedy(cause, data.fixes[group.name])];
}

function groupSessions(kind, group, parts) {
  const rows = summedBy("session", parts);
  const absent = group.calls - group.independent - summed(rows).calls;
  const where = kind === "day" ? "on this day" : "here";
  return (
    (rows.length || absent) && [
      element("h2", "Sessions"),
      kind !== "cause" && note(`The figures are for each session's calls ${where}.`),
      independentNote(group.independent),
      rows.length && sessionTable(rows, sumColumns(kind === "cause")),
      absent &&
        allSessions(
          `Left out, to keep this file small: cheaper sessions with ${plural(absent, "call")}.`,
        ),
    ]
  );
}

function groupView(kind, name) {
  const group = groupOf(kind, name);
  if (!group) return null;
  const isOwn = (slice) => (slice[kind] ?? "") === name && (kind === "day" || isInPeriod(slice));
  const parts = slices.filter(isOwn);
  const ownMisses = misses.filter((miss) => isOwn(miss.slice));
  const endpoints = kind === "endpoint" ? [] : summedBy("endpoint", parts);
  return [
    [link("list", kind, listTitle(kind))],
    (kind === "endpoint" ? "Endpoint " : "") + groupTitle(kind, group.name),
    groupLead(kind, group, parts),
    kind === "endpoint" ? endpointBody(name) : groupSessions(kind, group, parts),
    endpoints.length && [
      element("h2", "Endpoints"),
      groupTable("endpoint", endpoints, kind === "cause"),
    ],
    missSection(ownMisses, group.misses, kind),
  ];
}

// What the view of an endpoint has, beyond that of any group.

function endpointBody(id) {
  const endpoint = endpointsById.get(id);
  if (!endpoint) return note("To keep this file small, the rest is left to ", command("explain", id));
  const [shared, varying] = endpoint.parts;
  const example = missesById.get(endpoint.example);
  const [label, code] = endpoint.code || [];
  return [
    element("p.long", prose(endpoint.traffic)),
    endpoint.fix && [
      advice(endpoint.fix),
      code && withCopyButton(element("pre.copied", element("small", label), element("span", code))),
      note(prose(endpoint.next)),
    ],
    rangeTable([
      [...shared, ""],
      [...varying, "quiet"],
    ]),
    element("p", endpoint.breakpoint),
    example && changedText(example),
  ];
}

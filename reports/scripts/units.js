// Numbers as core/units.py writes them. An amount is in `data.unit`s of a dollar.

const FORMATS = [0, 1, 2, 3, 4].map(
  (places) =>
    new Intl.NumberFormat("en-US", {
      minimumFractionDigits: places,
      maximumFractionDigits: places,
      roundingMode: "halfEven",
    }),
);
// From the exact digits, so that a half rounds as in Python.
const fixed = (number, places) => FORMATS[places].format(number.toFixed(30));
const count = (number) => (number === null ? "–" : fixed(number, 0));
const several = (noun) => noun + (noun.endsWith("s") ? "es" : "s");
const plural = (number, noun) => `${count(number)} ${number === 1 ? noun : several(noun)}`;

/** The first `end` characters of "2026-11-02 09:30:15". */
const time = (seconds, end = 16) =>
  seconds === null ? "" : new Date(seconds * 1000).toISOString().slice(0, end).replace("T", " ");

function money(amount, places) {
  if (amount === undefined) return "–";
  if (amount === null) return "unpriced";
  if (!data.unit) return `${count(amount)} eq.`;
  const size = Math.abs(amount) / data.unit;
  places ??= size && size < 0.1 ? 4 : 2;
  if (size && size < 10 ** -places / 2) return `<$${fixed(10 ** -places, places)}`;
  return `${amount < 0 ? "−" : ""}$${fixed(size, places)}`;
}

const tablePlaces = (amounts) => (amounts.some((amount) => Math.abs(amount) >= data.unit) ? 2 : 4);

function percent(share) {
  const isFine = (share && Math.abs(share) < 0.1) || (share > 0.9 && share < 1);
  return `${fixed(share * 100, isFine ? 1 : 0)}%`;
}

function duration(seconds) {
  for (const [size, unit, nextSize, nextUnit] of [
    [86400, "d", 3600, "h"],
    [3600, "h", 60, "min"],
    [60, "min", 1, "s"],
  ]) {
    const rest = Math.floor((seconds % size) / nextSize);
    if (seconds >= size)
      return `${Math.floor(seconds / size)} ${unit}${rest ? ` ${rest} ${nextUnit}` : ""}`;
  }
  return `${seconds} s`;
}

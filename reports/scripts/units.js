// Numbers as core/units.py writes them. An amount is in `data.unit`s of a dollar.

const FIXED = [0, 1, 2, 3, 4].map(
  (places) =>
    new Intl.NumberFormat("en-US", {
      minimumFractionDigits: places,
      maximumFractionDigits: places,
    }),
);
const count = (number) => (number === null ? "–" : FIXED[0].format(number));
const several = (noun) => noun + (noun.endsWith("s") ? "es" : "s");
const plural = (number, noun) => `${count(number)} ${number === 1 ? noun : several(noun)}`;

/** The first `end` characters of "2026-11-02 09:30:15". */
const time = (seconds, end = 16) =>
  seconds === null ? "" : new Date(seconds * 1000).toISOString().slice(0, end).replace("T", " ");

function money(amount, places) {
  if (amount === null) return "unpriced";
  if (!data.unit) return `${count(amount)} eq.`;
  const size = Math.abs(amount) / data.unit;
  places ??= size && size < 0.1 ? 4 : 2;
  if (size && size < 10 ** -places / 2) return `<$${FIXED[places].format(10 ** -places)}`;
  return `${amount < 0 ? "−" : ""}$${FIXED[places].format(size)}`;
}

const tablePlaces = (amounts) => (amounts.some((amount) => Math.abs(amount) >= data.unit) ? 2 : 4);

function percent(share) {
  const isFine = (share && Math.abs(share) < 0.1) || (share > 0.9 && share < 1);
  return `${FIXED[isFine ? 1 : 0].format(share * 100)}%`;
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

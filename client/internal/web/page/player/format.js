const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const grouped = new Intl.NumberFormat("en");

/** Spells a number to four digits. @param {number} value */
export function brief(value) {
  const size = Math.abs(value);
  const extreme = size !== 0 && (size < 1e-4 || size >= 1e7);
  return (extreme ? value.toExponential(2) : significant.format(value + 0)).replaceAll("-", "−").replaceAll(",", "");
}

/** @param {number | string} count */
export function whole(count) {
  return grouped.format(Number(count));
}

/** @param {number | string} count @param {string} noun */
export function plural(count, noun) {
  return `${whole(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function percent(share) {
  return `${Number((100 * share).toPrecision(3))}%`;
}

/** Turns STATE_RUNNING into running. @param {string} value */
export function enumWord(value) {
  return value.replace(/^[A-Z]+_/, "").toLowerCase();
}

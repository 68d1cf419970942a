export const NONE = "–";

export const percent = (share) => (share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);

export const fixed = (value, digits) => value?.toFixed(digits) ?? NONE;

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function clock(seconds) {
  const hundredths = Math.round(100 * seconds);
  return `${Math.floor(hundredths / 6000)}:${((hundredths % 6000) / 100).toFixed(2).padStart(5, "0")}`;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The place, in a list that is not empty, of the number nearest to a value. */
export const nearest = (numbers, value) =>
  numbers.reduce((best, each, at) => (Math.abs(each - value) < Math.abs(numbers[best] - value) ? at : best), 0);

/** @typedef {{title: string, points: number[][], reach: number, middle?: number}} Example A point is x1, x2 and 0 or 1. */

/** Returns so many points of two classes in turn, on a grid of tenths. @param {number} count @param {(k: number, t: number, noise: () => number) => number[]} place */
function scattered(count, place, seed = 1) {
  const uniform = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const noise = () => 2 * (uniform() + uniform() + uniform()) - 3;
  return Array.from({ length: count }, (_, i) => [
    ...place(i % 2, uniform(), noise).map((v) => Math.round(10 * v) / 10),
    i % 2,
  ]);
}

/** @param {string} title @param {number[]} classes @returns {Example} */
function gate(title, classes) {
  return { title, points: classes.map((k, i) => [i >> 1, i & 1, k]), reach: 1, middle: 0.5 };
}

/** @type {Record<string, Example>} */
export const examples = {
  clouds: {
    title: "Two clouds",
    reach: 5,
    points: scattered(
      24,
      (k, t, noise) => {
        const [along, across] = [6.4 * t - 3.2, (k ? 2.6 : 0.5) + 0.5 * noise()];
        return [0.8 * along + 0.6 * across, 0.8 * across - 0.6 * along];
      },
      20270,
    ),
  },
  gap: {
    title: "A narrow gap",
    reach: 5,
    points: scattered(
      40,
      (k, t, noise) => [8 * t - 4, 0.4 * (8 * t - 4) + 1 + (k ? 1 : -1) * (0.15 + 0.8 * Math.abs(noise()))],
      977,
    ),
  },
  overlap: {
    title: "Overlapping clouds",
    reach: 5,
    points: scattered(60, (k, _, noise) => [(k ? 1.2 : -1) + 1.3 * noise(), (k ? 1 : -0.6) + 1.3 * noise()], 4241),
  },
  ring: {
    title: "A ring",
    reach: 5,
    points: scattered(
      50,
      (k, t, noise) => [Math.cos, Math.sin].map((wave) => (k ? 1.1 : 3.5) * wave(2 * Math.PI * t) + 0.3 * noise()),
      6007,
    ),
  },
  moons: {
    title: "Two moons",
    reach: 5,
    points: scattered(
      60,
      (k, t, noise) =>
        [2.6 * Math.cos(Math.PI * t) - 1.3, 3 * Math.sin(Math.PI * t) - 0.7].map((v) => (k ? v : -v) + 0.2 * noise()),
      8191,
    ),
  },
  and: gate("AND", [0, 0, 0, 1]),
  or: gate("OR", [0, 1, 1, 1]),
  xor: gate("XOR", [0, 1, 1, 0]),
};

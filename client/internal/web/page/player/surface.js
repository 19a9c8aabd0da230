/** @import { Extent } from "./canvas.js" */
/** @import { Weights } from "./frames.js" */

/**
 * Returns the function that takes a point of the plane to the features that a model's weights are for.
 * @param {Api.Lifted} lifted @returns {(point: number[]) => number[]}
 */
export function liftOf({ degree = 1, centre = [0, 0], radial }) {
  if (radial) {
    const { centres, scale = [1, 1], width } = radial;
    return ([x, y]) =>
      Array.from({ length: centres.length / 2 }, (_, k) => {
        const distance = Math.hypot((x - centres[2 * k]) * scale[0], (y - centres[2 * k + 1]) * scale[1]) / width;
        return Math.exp(-(distance ** 2) / 2);
      });
  }
  return ([x, y]) => {
    const monomials = [];
    for (let total = 1; total <= degree; total++) {
      for (let power = 0; power <= total; power++)
        monomials.push((x - centre[0]) ** (total - power) * (y - centre[1]) ** power);
    }
    return monomials;
  };
}

/** A grid over a part of the plane, on which the regions and the boundaries of a model are found. */
export class Surface {
  /** @type {number[][]} the features of each node, row by row from the top */
  #nodes;

  /** @param {Extent} extent @param {Api.Lifted} lifted @param {number} hyperplanes */
  constructor(extent, lifted, hyperplanes) {
    const mostProducts = 1e6; // for one picture
    const lift = liftOf(lifted);
    const side = Math.sqrt(mostProducts / lift([0, 0]).length / hyperplanes);
    this.extent = extent;
    this.side = Math.round(Math.max(16, Math.min(110, side)));
    this.#nodes = Array.from({ length: this.side ** 2 }, (_, n) =>
      lift(this.#at(n % this.side, Math.floor(n / this.side))),
    );
  }

  /** @param {number} column @param {number} row */
  #at(column, row) {
    const { left, right, top, bottom } = this.extent;
    return [left + (column / (this.side - 1)) * (right - left), top + (row / (this.side - 1)) * (bottom - top)];
  }

  /** Returns, for each class, how far its score is above the best other's at each node. @param {Weights} weights */
  leads(weights) {
    const scores = weights.map((w) =>
      Float64Array.from(this.#nodes, (x) => {
        let score = w[x.length];
        for (let j = 0; j < x.length; j++) score += w[j] * x[j];
        return score;
      }),
    );
    if (scores.length === 1) return [scores[0].map((score) => -score), scores[0]];
    for (let n = 0; n < this.#nodes.length; n++) {
      let [best, second] = [-Infinity, -Infinity];
      for (const own of scores) [best, second] = [Math.max(best, own[n]), Math.max(second, Math.min(best, own[n]))];
      for (const own of scores) own[n] -= own[n] === best ? second : best;
    }
    return scores;
  }

  /**
   * Finds, by marching squares, the curves on which heights pass a level and the polygons that make up the region above it.
   * @param {Float64Array} heights
   */
  contour(heights, level = 0) {
    const { side } = this;
    /** @type {number[][][]} */
    const region = [];
    /** @type {Map<number, {to: number, ends: number[][]}>} by the edge of the grid where each begins */
    const segments = new Map();
    for (let row = 0; row < side - 1; row++) {
      let runStart = 0; // of the squares that are wholly above
      for (let column = 0; column < side; column++) {
        const n = row * side + column;
        const square = [n, n + 1, n + side + 1, n + side];
        const above = column === side - 1 ? 0 : square.filter((node) => heights[node] > level).length;
        if (above === 4) continue;
        if (runStart < column) {
          region.push([
            this.#at(runStart, row),
            this.#at(column, row),
            this.#at(column, row + 1),
            this.#at(runStart, row + 1),
          ]);
        }
        runStart = column + 1;
        if (above > 0) region.push(this.#cut(square, heights, level, segments));
      }
    }
    return { region, curves: chained(segments) };
  }

  /**
   * Returns the part of a square that is above a level, and notes the segments that bound it.
   * @param {number[]} square @param {Float64Array} heights @param {number} level
   * @param {Map<number, {to: number, ends: number[][]}>} segments
   */
  #cut(square, heights, level, segments) {
    /** @type {{point: number[], edge?: number, leaves?: boolean}[]} */
    const corners = [];
    square.forEach((a, i) => {
      const b = square[(i + 1) % 4];
      const [from, to] = [a, b].map((n) => this.#at(n % this.side, Math.floor(n / this.side)));
      const leaves = heights[a] > level;
      if (leaves) corners.push({ point: from });
      if (leaves === heights[b] > level) return;
      const t = (level - heights[a]) / (heights[b] - heights[a]);
      corners.push({
        point: from.map((v, axis) => v + t * (to[axis] - v)),
        edge: 2 * Math.min(a, b) + (i % 2),
        leaves,
      });
    });
    corners.forEach(({ point, edge = 0, leaves }, i) => {
      const next = corners[(i + 1) % corners.length];
      if (leaves) segments.set(edge, { to: next.edge ?? 0, ends: [point, next.point] });
    });
    return corners.map(({ point }) => point);
  }
}

/** Joins segments end to end, so that a dashed curve has even dashes. @param {Map<number, {to: number, ends: number[][]}>} segments */
function chained(segments) {
  const reached = new Set([...segments.values()].map(({ to }) => to));
  const starts = [...segments.keys()].sort((a, b) => Number(reached.has(a)) - Number(reached.has(b)));
  return starts.flatMap((edge) => {
    const curve = segments.get(edge)?.ends.slice(0, 1);
    for (let segment; curve && (segment = segments.get(edge)); edge = segment.to) {
      curve.push(segment.ends[1]);
      segments.delete(edge);
    }
    return curve ? [curve] : [];
  });
}

// Color tables: Float32Arrays of size^3 RGB nodes from 0 to 1, with blue running fastest.

const sizeOf = (table) => Math.round(Math.cbrt(table.length / 3));
const identities = new Map(), halves = new WeakMap();

function identity(size) {
  if (!identities.has(size)) {
    const table = new Float32Array(3 * size ** 3);
    for (let node = 0; node < size ** 3; node++) {
      table[3 * node] = Math.floor(node / size ** 2) / (size - 1);
      table[3 * node + 1] = (Math.floor(node / size) % size) / (size - 1);
      table[3 * node + 2] = (node % size) / (size - 1);
    }
    identities.set(size, table);
  }
  return identities.get(size);
}

// Runs colors through a table, by tetrahedral interpolation. In `source` and `target` they lie
// `stride` apart, and white is `white`.
export function lookUp(table, source, target, stride, white) {
  const size = sizeOf(table);
  const toCell = (size - 1.001) / white;
  const blueStep = 3, greenStep = 3 * size, redStep = 3 * size * size;
  for (let at = 0; at < source.length; at += stride) {
    let red = source[at] * toCell, green = source[at + 1] * toCell, blue = source[at + 2] * toCell;
    const start = (red | 0) * redStep + (green | 0) * greenStep + (blue | 0) * blueStep;
    red -= red | 0;
    green -= green | 0;
    blue -= blue | 0;
    // The path across the cell goes along the largest remainder first, and the smallest last.
    const most = Math.max(red, green, blue), least = Math.min(red, green, blue);
    const middle = red + green + blue - most - least;
    const end = start + redStep + greenStep + blueStep;
    const second = start + (most === red ? redStep : most === green ? greenStep : blueStep);
    const third = end - (least === blue ? blueStep : least === green ? greenStep : redStep);
    const a = white * (1 - most), b = white * (most - middle), c = white * (middle - least), d = white * least;
    target[at] = a * table[start] + b * table[second] + c * table[third] + d * table[end];
    target[at + 1] = a * table[start + 1] + b * table[second + 1] + c * table[third + 1] + d * table[end + 1];
    target[at + 2] = a * table[start + 2] + b * table[second + 2] + c * table[third + 2] + d * table[end + 2];
  }
}

// Every other node along each axis, which makes an eighth of the work.
export function halved(table) {
  const size = sizeOf(table), half = (size + 1) / 2;
  if (size % 2 === 0) return table;
  if (!halves.has(table)) {
    const result = new Float32Array(3 * half ** 3);
    lookUp(table, identity(half), result, 3, 1);
    halves.set(table, result);
  }
  return halves.get(table);
}

// The table that moves the shared palette, from [change of weight, way back] for each image.
export function paletteShift(terms) {
  const useful = terms.filter(([change, table]) => change && sizeOf(table) > 2);
  if (!useful.length) return null;
  const plain = identity(sizeOf(useful[0][1]));
  const shift = plain.slice();
  for (const [change, table] of useful) {
    for (let at = 0; at < shift.length; at++) shift[at] += change * (table[at] - plain[at]);
  }
  return shift;
}

// An image's table, followed by the shift if there is one, at a strength.
export function blended(forward, shift, strength) {
  let table = forward;
  if (shift) {
    const reached = sizeOf(forward) > 2 ? forward.slice() : identity(sizeOf(shift)).slice();
    for (let at = 0; at < reached.length; at++) reached[at] = Math.min(1, Math.max(0, reached[at]));
    lookUp(shift, reached, (table = reached), 3, 1);
  }
  const plain = identity(sizeOf(table)), result = new Float32Array(table.length);
  for (let at = 0; at < table.length; at++) result[at] = plain[at] + strength * (table[at] - plain[at]);
  return result;
}

export function mappedSwatches(swatches, table) {
  return swatches.map((hex) => {
    const color = new Uint8ClampedArray([1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
    if (table) lookUp(table, color, color, 3, 255);
    return `rgb(${color.join(" ")})`;
  });
}

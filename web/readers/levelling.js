// @ts-check
// Finds the text in a photo, and draws it level, evenly lit and at the size that is read best.

/** @typedef {{grey: Uint8ClampedArray, width: number, height: number}} Grey */
/** @typedef {{x: number, y: number, size: number, slimness: number}} Mark A patch of ink, by its middle. */
/**
 * A rectangle of the picture, by its middle, turned clockwise by `angle` radians.
 * @typedef {{x: number, y: number, width: number, height: number, angle: number,
 *   letterHeight: number, stretch: number, samples: {x: number, y: number}[], letters: number,
 *   isLightOnDark: boolean, isDotted?: boolean}} Area
 */

const SEARCHED_PIXELS = 3_000_000;
const MOST_PIXELS = 12_000_000;
const LONGEST_SIDE = 16_000;
const [BEST_LETTER_HEIGHT, DOTTED_LETTER_HEIGHT] = [24, 29];
// Tills print narrow letters, which are read better at the usual width for their height.
const [USUAL_WIDTH, MOST_STRETCH] = [0.68, 1.5];
// On paper that has been evened out to 255, ink is darker than this.
const INK = 160;
// Before that: how grey its grain may make paper, and by how much ink is darker.
const [GREYEST_PAPER, FAINTEST_INK] = [230, 25];
const MOST_MARKS = 3000;

/** Where the text is, or nothing if there is none. @param {ImageBitmap} bitmap @returns {Area | undefined} */
export function findText(bitmap) {
  const scale = Math.min(1, Math.sqrt(SEARCHED_PIXELS / bitmap.width / bitmap.height));
  const [width, height] = [bitmap.width * scale, bitmap.height * scale];
  const picture = softened(drawn(bitmap, width, height, new DOMMatrix().scale(scale)));
  const tile = Math.max(16, Math.sqrt(picture.grey.length) / 60);
  const isLightOnDark = hasLightInk(picture, tile);
  const letters = inRows(marks(deepened(evenlyLit(picture, tile, isLightOnDark))));
  if (letters.length < 2) return;
  const angle = direction(letters);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const along = sorted(letters.map(({ x, y }) => x * cos + y * sin));
  const down = sorted(letters.map(({ x, y }) => y * cos - x * sin));
  const sizes = sorted(letters.map(({ size }) => size));
  const size = sizes[Math.floor(sizes.length * 0.6)];
  const slimness = sorted(letters.map((each) => each.slimness))[letters.length >> 1];
  // Room for a figure that stands alone beside the rest.
  const margin = Math.max(12 * size, 2 * sizes[sizes.length - 1]);
  const last = letters.length - 1;
  const at = (/** @type {number} */ u, /** @type {number} */ v) => ({
    x: (u * cos - v * sin) / scale,
    y: (u * sin + v * cos) / scale,
  });
  const middle = (along[0] + along[last]) / 2;
  return {
    ...at(middle, (down[0] + down[last]) / 2),
    width: (along[last] - along[0] + 2 * margin) / scale,
    height: (down[last] - down[0] + 2 * margin) / scale,
    angle,
    letterHeight: size / scale,
    stretch: Math.min(Math.max(USUAL_WIDTH / slimness, 1), MOST_STRETCH),
    samples: [0.5, 0.2, 0.8].map((share) => {
      const v = down[Math.floor(share * last)];
      const near = letters.filter(({ x, y }) => Math.abs(y * cos - x * sin - v) < 3 * size);
      return at(sorted(near.map(({ x, y }) => x * cos + y * sin))[near.length >> 1], v);
    }),
    letters: letters.length,
    isLightOnDark,
  };
}

/** The area as dark text on white. @param {ImageBitmap} bitmap @param {Area} area */
export function levelled(bitmap, area) {
  const { x, y, width, height, angle, letterHeight, stretch, isLightOnDark, isDotted } = area;
  const down = Math.min(
    (isDotted ? DOTTED_LETTER_HEIGHT : BEST_LETTER_HEIGHT) / letterHeight,
    Math.sqrt(MOST_PIXELS / width / stretch / height),
    LONGEST_SIDE / Math.max(width * stretch, height),
  );
  const across = down * stretch;
  const matrix = new DOMMatrix()
    .scale(across, down)
    .translate(width / 2, height / 2)
    .rotate((-angle * 180) / Math.PI)
    .translate(-x, -y);
  const picture = drawn(bitmap, width * across, height * down, matrix);
  if (isDotted) softened(picture);
  deepened(evenlyLit(picture, Math.max(8, letterHeight * down), isLightOnDark));
  eraseRules(picture, letterHeight * down);
  return { ...picture, scale: { across, down }, toPicture: matrix.inverse() };
}

/**
 * A table's lines would be read as letters. Where a letter crosses one, it stays.
 * @param {Grey} picture @param {number} letterHeight
 */
function eraseRules({ grey, width, height }, letterHeight) {
  const reach = Math.ceil(letterHeight / 5);
  for (const [step, aside, length, count, shortest] of [
    [1, width, width, height, 5 * letterHeight],
    [width, 1, height, width, 3.5 * letterHeight],
  ]) {
    const before = grey.slice();
    for (let line = reach; line < count - reach; line++) {
      for (let place = 0, run = 0, at = line * aside; place <= length; place++, at += step) {
        if (place < length && before[at] < INK) {
          run++;
          continue;
        }
        for (let on = at - run * step; run >= shortest && on < at; on += step) {
          if (before[on - reach * aside] < INK || before[on + reach * aside] < INK) continue;
          for (let off = -reach; off <= reach; off++) grey[on + off * aside] = 255;
        }
        run = 0;
      }
    }
  }
}

/**
 * What lies outside the picture is 0, and nothing else is.
 * @param {ImageBitmap} bitmap @param {number} width @param {number} height @param {DOMMatrix} matrix
 * @returns {Grey}
 */
function drawn(bitmap, width, height, matrix) {
  [width, height] = [Math.ceil(width), Math.ceil(height)];
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })
  );
  context.imageSmoothingQuality = "medium";
  context.setTransform(matrix);
  context.drawImage(bitmap, 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  const grey = new Uint8ClampedArray(width * height);
  for (let at = 0, from = 0; at < grey.length; at++, from += 4) {
    if (data[from + 3] === 255) grey[at] = (data[from] + 2 * data[from + 1] + data[from + 2]) >> 2 || 1;
  }
  return { grey, width, height };
}

/** Ink is the smaller part, so a tile's mean is nearer to its paper. @param {Grey} picture @param {number} tile */
function hasLightInk({ grey, width, height }, tile) {
  const side = Math.round(2 * tile);
  let votes = 0;
  for (let top = 0; top + side <= height; top += side) {
    for (let left = 0; left + side <= width; left += side) {
      let [least, most, sum] = [255, 0, 0];
      for (let y = top; y < top + side; y++) {
        for (let at = y * width + left, end = at + side; at < end; at++) {
          least = Math.min(least, grey[at]);
          most = Math.max(most, grey[at]);
          sum += grey[at];
        }
      }
      if (most - least > 80) votes += sum / side / side < (least + most) / 2 ? 1 : -2;
    }
  }
  return votes > 0;
}

/**
 * Divides each pixel by the paper around it, which takes away shadows and tints. It works in place.
 * @param {Grey} picture @param {number} tile @param {boolean} isLightOnDark
 */
function evenlyLit(picture, tile, isLightOnDark) {
  const { grey, width, height } = picture;
  if (isLightOnDark) grey.forEach((value, at) => (grey[at] = value && 256 - value));
  const across = Math.ceil(width / tile) + 1;
  const paper = new Float32Array(across * (Math.ceil(height / tile) + 2));
  const nearest = Int32Array.from({ length: width }, (_, x) => Math.round(x / tile));
  for (let y = 0; y < height; y++) {
    const row = Math.round(y / tile) * across;
    for (let x = 0, at = y * width; x < width; x++, at++) {
      if (grey[at] > paper[row + nearest[x]]) paper[row + nearest[x]] = grey[at];
    }
  }
  const line = new Float32Array(across + 1);
  for (let y = 0; y < height; y++) {
    const [row, down] = [Math.floor(y / tile) * across, (y / tile) % 1];
    for (let x = 0; x < across; x++) {
      line[x] = paper[row + x] * (1 - down) + paper[row + across + x] * down;
    }
    for (let x = 0, at = y * width; x < width; x++, at++) {
      const place = x / tile;
      const left = Math.floor(place);
      const around = line[left] + (line[left + 1] - line[left]) * (place - left);
      grey[at] = grey[at] ? (255 * grey[at]) / around : 255;
    }
  }
  return picture;
}

/** Runs the dots of a printer together, and evens out grain. It works in place. @param {Grey} picture */
function softened(picture) {
  const { grey, width } = picture;
  for (const step of [1, width]) {
    const before = grey.slice();
    for (let at = step; at < grey.length - step; at++) {
      grey[at] = (before[at - step] + before[at] + before[at + step]) / 3;
    }
  }
  return picture;
}

/** Makes evenly lit paper white, and its ink black however faint it is. It works in place. @param {Grey} picture */
function deepened(picture) {
  const { grey } = picture;
  const counts = new Float64Array(256);
  for (let at = 0; at < grey.length; at++) counts[grey[at]]++;
  const middle = (/** @type {number} */ below, /** @type {number} */ share) => {
    let left = share * counts.subarray(0, below).reduce((sum, count) => sum + count, 0);
    return counts.findIndex((count) => (left -= count) <= 0);
  };
  // Pure white is left out, since what lies outside the picture has it.
  const paper = Math.max(middle(255, 0.7), GREYEST_PAPER);
  const ink = middle(paper - FAINTEST_INK, 0.15);
  const gain = 255 / Math.max(paper - ink, 2 * FAINTEST_INK);
  for (let at = 0; at < grey.length; at++) grey[at] = 255 - (paper - grey[at]) * gain;
  return picture;
}

/** The patches of ink that could be letters. It uses the picture up. @param {Grey} picture */
function marks({ grey, width, height }) {
  /** @type {Mark[]} */
  const found = [];
  for (let first = 0; first < grey.length; first++) {
    if (grey[first] >= INK) continue;
    let [left, top, right, bottom] = [width, height, 0, 0];
    grey[first] = 255;
    for (const stack = [first]; stack.length; ) {
      const at = /** @type {number} */ (stack.pop());
      const x = at % width;
      const y = (at - x) / width;
      left = Math.min(left, x);
      right = Math.max(right, x);
      top = Math.min(top, y);
      bottom = Math.max(bottom, y);
      for (let row = at - width; row <= at + width; row += width) {
        for (let next = row - Number(x > 0); next <= row + Number(x < width - 1); next++) {
          if (!(grey[next] < INK)) continue;
          grey[next] = 255;
          stack.push(next);
        }
      }
    }
    const [short, size] = sorted([right - left + 1, bottom - top + 1]);
    if (size < 6 || size > 5 * short) continue;
    found.push({ x: (left + right) / 2, y: (top + bottom) / 2, size, slimness: short / size });
  }
  return found;
}

/** The marks that have a like one close by, each with the angle to it. @param {Mark[]} all */
function inRows(all) {
  const byHeight = all.toSorted((one, other) => one.y - other.y);
  return byHeight.flatMap((mark, index) => {
    let [least, angle] = [1.6 * mark.size, NaN];
    for (const step of [-1, 1]) {
      for (let at = index + step; Math.abs(byHeight[at]?.y - mark.y) < least; at += step) {
        const { x, y, size } = byHeight[at];
        if (Math.abs(x - mark.x) > least || size > 2 * mark.size || mark.size > 2 * size) continue;
        const distance = Math.hypot(x - mark.x, y - mark.y);
        if (distance < least) [least, angle] = [distance, Math.atan2(y - mark.y, x - mark.x)];
      }
    }
    return Number.isNaN(angle) ? [] : [{ ...mark, angle }];
  });
}

/**
 * Letters are nearest to their neighbours in the line, which gives its angle roughly. The exact one
 * is that at which they pile up into the sharpest rows.
 * @param {(Mark & {angle: number})[]} all
 */
function direction(all) {
  const letters = all.filter((_, at) => at % Math.ceil(all.length / MOST_MARKS) === 0);
  const total = (/** @type {(angle: number) => number} */ part) =>
    letters.reduce((sum, { angle, size }) => sum + size * part(2 * angle), 0);
  const rough = Math.atan2(total(Math.sin), total(Math.cos)) / 2;
  const band = sorted(letters.map(({ size }) => size))[letters.length >> 1] / 2;
  let [best, sharpest] = [rough, 0];
  for (let step = -75; step <= 75; step++) {
    const angle = rough + (step * Math.PI) / 900;
    const rows = sorted(letters.map(({ x, y }) => y * Math.cos(angle) - x * Math.sin(angle)));
    let sharpness = 0;
    for (let at = 0; at < rows.length; at++) {
      for (let next = at + 1; rows[next] - rows[at] < band; next++) {
        sharpness += band - (rows[next] - rows[at]);
      }
    }
    if (sharpness > sharpest) [best, sharpest] = [angle, sharpness];
  }
  return best;
}

const sorted = (/** @type {number[]} */ numbers) => Float64Array.from(numbers).sort();

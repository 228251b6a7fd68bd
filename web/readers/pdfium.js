// @ts-check
// PDFium for Python in a page. `_documents/readers/pdf/native.py` is its twin, and gives the same runs.
import { init } from "../pdfium/index.js";

const SPACES = new Set([9, 10, 13, 32, 160]);

/** @type {Promise<any> | undefined} */
let loading;

/** The engine that `_documents/readers/pdf/engine.py` describes. */
export function load() {
  return (loading ??= start().catch((error) => {
    loading = undefined;
    throw error;
  }));
}

async function start() {
  const response = await fetch(new URL("../pdfium/pdfium.wasm", import.meta.url));
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}.`);
  const { pdfium } = await init({ wasmBinary: await response.arrayBuffer() });
  pdfium._PDFiumExt_Init();
  const { malloc, free } = pdfium.wasmExports;
  const scratch = malloc(64);
  return {
    function: (/** @type {string} */ name) => pdfium[`_${name}`],
    allocate(/** @type {Uint8Array} */ content) {
      const pointer = malloc(content.length);
      if (!pointer) throw new RangeError("PDFium is out of memory.");
      pdfium.HEAPU8.set(content, pointer);
      return pointer;
    },
    free,
    read: (/** @type {number} */ pointer, /** @type {number} */ size) =>
      pdfium.HEAPU8.subarray(pointer, pointer + size),
    runs: (/** @type {number} */ textPage) => JSON.stringify(runs(pdfium, textPage, scratch)),
  };
}

/** @param {any} pdfium @param {number} textPage @param {number} scratch */
function runs(pdfium, textPage, scratch) {
  /** @type {any[][]} */
  const found = [];
  /** @type {any[]} */
  let run = [];
  let [before, last, drawnBy, first, start, end] = [0, 0, -1, 0, 0, 0];
  let [size, cos, sin, angle, font] = [0, 0, 0, 0, 0];
  const count = pdfium._FPDFText_CountChars(textPage);
  for (let index = 0; index < count; index++) {
    const code = pdfium._FPDFText_GetUnicode(textPage, index) >>> 0;
    if (SPACES.has(code)) {
      before = Math.max(before, pdfium._FPDFText_IsGenerated(textPage, index) ? 1 : 2);
      continue;
    }
    const isNew = drawnBy !== (drawnBy = pdfium._FPDFText_GetTextObject(textPage, index));
    if (isNew) [size, cos, sin, angle, font] = style(pdfium, textPage, index, drawnBy, scratch);
    pdfium._FPDFText_GetCharOrigin(textPage, index, scratch, scratch + 8);
    pdfium._FPDFText_GetLooseCharBox(textPage, index, scratch + 16);
    const { HEAPF32, HEAPF64 } = pdfium;
    const x = HEAPF64[scratch / 8];
    const y = HEAPF64[scratch / 8 + 1];
    const box = scratch / 4 + 4; // Left, top, right, bottom.
    const along = x * cos + y * sin;
    const reach = HEAPF32[box + (cos > 0 ? 2 : 0)] * cos + HEAPF32[box + (sin > 0 ? 1 : 3)] * sin;
    if (!Number.isFinite(along + reach + size)) continue;
    const isAgain = code === last && along > start && along - start < Math.min(size * 0.15, (end - start) / 2);
    if (isAgain && !isNew) continue; // Drawn twice, to look bold.
    if (isNew || before || along < start || along - end > size / 10) {
      found.push((run = ["", x, y, 0, size, angle, before, font]));
      first = end = along;
    }
    before = 0;
    last = code;
    start = along;
    end = Math.max(end, reach);
    run[0] += code < 0x110000 ? String.fromCodePoint(code) : "\ufffd";
    run[3] = end - first;
  }
  return found;
}

/**
 * @param {any} pdfium @param {number} textPage @param {number} index
 * @param {number} drawnBy @param {number} scratch
 */
function style(pdfium, textPage, index, drawnBy, scratch) {
  pdfium._FPDFText_GetMatrix(textPage, index, scratch);
  const size = pdfium._FPDFText_GetFontSize(textPage, index);
  const [a, b, c, d] = [0, 1, 2, 3].map((at) => pdfium.HEAPF32[scratch / 4 + at] * size);
  const width = Math.hypot(a, b) || 1;
  const angle = (Math.atan2(b, a) * 180) / Math.PI;
  const font = pdfium._FPDFTextObj_GetFont(drawnBy);
  return [Math.abs(a * d - b * c) / width, a / width, b / width, angle, font];
}

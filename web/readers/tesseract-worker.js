// @ts-check
// The worker of tesseract.js. It runs the engine of the Tesseract.js project on a levelled picture.
import manifest from "../manifest.js";
import { serve } from "../models/shared/worker-host.js";
import { keepForOffline } from "../offline.js";
import createTesseract from "../tesseract/core.js";
import { findText, levelled } from "./levelling.js";

/** @typedef {import("./levelling.js").Area} Area */
/** @typedef {{text: string, left: number, top: number, right: number, bottom: number,
 *   confidence: number, angle: number, line: number}} Word */

const NEURAL_ENGINE = 1;
// Its own search for columns drops amounts that stand alone. Python finds the columns.
const ONE_BLOCK = "6";
// A sample that is read this surely is the right way up.
const SURE = 0.8;
// One that is read less surely than this may be printed in dots.
const CLEAR = 0.6;
const [SAMPLE_WIDTH, SAMPLE_HEIGHT] = [30, 7]; // In heights of a letter.
// Reading a pattern takes many times as long as reading text, so a large one is given up.
const [LEGIBLE, MANY_LETTERS] = [0.45, 1500];

/** @type {any} */
let engine;
/** @type {any} */
let api;
let loadedCodes = "";
/** @type {(share: number) => void} */
let onProgress = () => {};

serve({
  /** @param {{picture: Uint8Array<ArrayBuffer>, tags: string[]}} job @param {{emit: Function}} call */
  async recognize({ picture, tags }, { emit }) {
    const loaded = (await load(tags, (share) => emit(share / 2))) ? 0.5 : 0;
    const bitmap = await createImageBitmap(new Blob([picture]));
    try {
      const area = findText(bitmap);
      if (!area) return [];
      onProgress = () => {};
      let best = rightWayUp(bitmap, area);
      if (best.sureness < CLEAR) {
        const dotted = rightWayUp(bitmap, { ...area, isDotted: true });
        if (dotted.sureness > best.sureness) best = dotted;
      }
      if (best.sureness < LEGIBLE && area.letters > MANY_LETTERS) return [];
      onProgress = (share) => emit(loaded + (1 - loaded) * share);
      return read(bitmap, best.area);
    } finally {
      bitmap.close();
    }
  },
});

/** Whether anything had to be loaded. @param {string[]} tags @param {(share: number) => void} report */
async function load(tags, report) {
  const languages = tags.map((tag) => manifest.recognition.languages[tag]);
  const codes = languages.map(({ code }) => code).join("+");
  if (codes === loadedCodes) return false;
  const files = [...languages, ...(engine ? [] : [manifest.recognition.engine])];
  const total = files.reduce((sum, { size }) => sum + size, 0);
  let received = 0;
  const contents = await Promise.all(
    files.map(({ url }) => download(url, (size) => report((received += size) / total))),
  );
  engine ??= await createTesseract({
    wasmBinary: contents.at(-1),
    printErr() {},
    TesseractProgress: (/** @type {number} */ percent) => onProgress(Math.max(percent - 30, 0) / 70),
  });
  api ??= new engine.TessBaseAPI();
  api.End();
  languages.forEach(({ code }, at) => engine.FS.writeFile(`${code}.traineddata`, contents[at]));
  if (api.Init(null, codes, NEURAL_ENGINE) !== 0) throw new Error(`${codes} could not be loaded.`);
  api.SetVariable("tessedit_pageseg_mode", ONE_BLOCK);
  loadedCodes = codes;
  keepForOffline();
  return true;
}

/** @param {string} path @param {(size: number) => void} onBytes */
async function download(path, onBytes) {
  const response = await fetch(new URL(`../${path}`, import.meta.url));
  if (!response.ok || !response.body) throw new Error(`${path} answered ${response.status}.`);
  const counted = new TransformStream({
    transform(chunk, next) {
      onBytes(chunk.length);
      next.enqueue(chunk);
    },
  });
  const unzipped = response.body.pipeThrough(counted).pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(unzipped).arrayBuffer());
}

/** The lines give the angle but for half a turn. @param {ImageBitmap} bitmap @param {Area} area */
function rightWayUp(bitmap, area) {
  const [width, height] = [SAMPLE_WIDTH, SAMPLE_HEIGHT].map((each) => each * area.letterHeight);
  const turned = { ...area, angle: area.angle + Math.PI };
  let [lead, best] = [0, 0];
  for (const middle of area.samples) {
    const asItIs = sureness(read(bitmap, { ...area, ...middle, width, height }));
    if (asItIs >= SURE && lead >= 0) return { area, sureness: asItIs };
    const upsideDown = sureness(read(bitmap, { ...turned, ...middle, width, height }));
    lead += asItIs - upsideDown;
    best = Math.max(best, asItIs, upsideDown);
    if (best >= LEGIBLE && Math.abs(lead) > 0.25) break;
  }
  return { area: lead < -0.05 ? turned : area, sureness: best };
}

/** A few sure characters prove little, since 0, 6, 8 and 9 read well both ways. @param {Word[]} words */
function sureness(words) {
  const letters = words.reduce((sum, { text }) => sum + text.length, 0);
  return words.reduce((sum, word) => sum + word.confidence * word.text.length, 0) / Math.max(letters, 20);
}

/** @param {ImageBitmap} bitmap @param {Area} area @returns {Word[]} */
function read(bitmap, area) {
  const { grey, width, height, toPicture, scale } = levelled(bitmap, area);
  const header = new TextEncoder().encode(`P5 ${width} ${height} 255\n`);
  const file = new Uint8Array(header.length + grey.length);
  file.set(header);
  file.set(grey, header.length);
  engine.FS.writeFile("/input", file);
  if (api.SetImageFile(1, 0)) throw new Error("The picture could not be read.");
  api.SetSourceResolution(300);
  api.Recognize(null);
  const words = [];
  let line = 0;
  for (const row of api.GetTSVText(0).split("\n")) {
    const cells = row.split("\t");
    const [level, , , , , , left, top, across, down, confidence] = cells.map(Number);
    if (level === 4) line++;
    if (level !== 5) continue;
    const { x, y } = toPicture.transformPoint({ x: left + across / 2, y: top + down / 2 });
    const [halfWidth, halfHeight] = [across / scale.across / 2, down / scale.down / 2];
    words.push({
      text: cells[11],
      left: x - halfWidth,
      top: y - halfHeight,
      right: x + halfWidth,
      bottom: y + halfHeight,
      confidence: confidence / 100,
      angle: (area.angle * 180) / Math.PI,
      line,
    });
  }
  return words;
}

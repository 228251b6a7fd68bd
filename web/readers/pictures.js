// @ts-check
// Decodes pictures for Python in a page. `_documents/readers/picture_native.py` is its twin.

/**
 * The picture as a viewer shows it, on white, and no larger than the limits.
 * @param {Uint8Array<ArrayBuffer>} content @param {string} type
 * @param {number} mostWidth @param {number} mostHeight @param {number} mostPixels
 */
export async function fit(content, type, mostWidth, mostHeight, mostPixels) {
  const picture = await createImageBitmap(new Blob([content]));
  const area = Math.sqrt(mostPixels / picture.width / picture.height);
  const scale = Math.min(1, mostWidth / picture.width, mostHeight / picture.height, area);
  const [width, height] = [picture.width, picture.height].map((side) =>
    Math.max(1, Math.round(side * scale)),
  );
  const canvas = new OffscreenCanvas(width, height);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, 0, width, height);
  picture.close();
  const encoded = await canvas.convertToBlob({ type, quality: 0.95 });
  return { data: await encoded.arrayBuffer(), width, height };
}

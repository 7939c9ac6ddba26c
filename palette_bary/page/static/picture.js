// One image on two canvases: before, and after. The after is drafted here from a table, and then
// replaced by the server's real rendering.

import { getPicture } from "./server.js";
import { lookUp } from "./tables.js";

function newCanvas(name) {
  const canvas = document.createElement("canvas");
  Object.assign(canvas, { className: name, width: 1, height: 1 });
  return canvas;
}

function sized(canvas, { width, height }) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  return canvas.getContext("2d", { willReadFrequently: true });
}

function draw(canvas, image, size = image) {
  const context = sized(canvas, size);
  context.clearRect(0, 0, size.width, size.height);
  context.drawImage(image, 0, 0, size.width, size.height);
  return context;
}

export class Picture extends EventTarget {
  before = newCanvas("before");
  after = newCanvas("after");
  state = "loading"; // Then "original", "blend", "fit" and "final"; or "error".
  error = null;
  viewport = null; // That of what is on the canvases.
  look = null; // A key for what the after shows.
  loading = Promise.resolve();
  #wanted = null;
  #mask = null;
  #drafts = new Map();

  // `onLoad` can draft the after before the original has been seen in its place.
  constructor(number, isMasked, onLoad) {
    super();
    Object.assign(this, { number, isMasked });
    this.addEventListener("load", onLoad);
  }

  get pixels() { return this.before.width * this.before.height; }
  get isLoaded() { return this.viewport !== null; }

  // A viewport has a width and a height, and for the real pixels also a left and a top.
  load(viewport) {
    if (JSON.stringify(viewport) === JSON.stringify(this.#wanted)) return;
    if (this.isLoaded && this.#wanted === this.viewport && this.#scaleIn(viewport) === this.#scaleIn(this.viewport)) return;
    this.#wanted = viewport;
    this.loading = this.#load(viewport).catch((error) => this.fail(error));
  }

  // NaN, which equals nothing, for the real pixels.
  #scaleIn({ width, height, left }) {
    return left === undefined ? Math.min(1, width / this.fullSize[0], height / this.fullSize[1]) : NaN;
  }

  async #load(viewport) {
    const isWanted = () => this.#wanted === viewport;
    const original = await getPicture(this.number, "before", viewport, isWanted);
    const mask = this.isMasked && (await getPicture(this.number, "mask", viewport, isWanted));
    if (!isWanted()) return;
    draw(this.before, original.bitmap);
    draw(this.after, original.bitmap);
    original.bitmap.close();
    this.#mask = mask?.bitmap;
    this.#drafts.clear();
    Object.assign(this, { viewport, fullSize: original.fullSize, look: null });
    this.#become("original");
    this.dispatchEvent(new Event("load"));
  }

  unload() {
    this.#wanted = this.#mask = this.viewport = this.look = null;
    this.#drafts.clear();
    for (const canvas of [this.before, this.after]) sized(canvas, { width: 1, height: 1 });
    this.#become("loading");
  }

  fail(error) {
    if (error.kind === "stopped") return;
    this.error = error.message;
    this.#become("error");
  }

  showOriginal() {
    this.look = null;
    this.#become("original");
  }

  // `scale` is under 1 while a control moves, if there are too many pixels to keep up.
  draft(table, look, state, scale) {
    const { source, result, mask } = this.#draftAt(scale);
    lookUp(table, source.data, result.data, 4, 255);
    for (let at = 0; mask && at < mask.length; at++) {
      if (at % 4 < 3) result.data[at] = source.data[at] + ((result.data[at] - source.data[at]) * mask[at]) / 255;
    }
    sized(this.after, result).putImageData(result, 0, 0);
    this.look = look;
    this.#become(state);
  }

  #draftAt(scale) {
    if (!this.#drafts.has(scale)) {
      const [width, height] = [this.before.width, this.before.height].map((side) => Math.ceil(side * scale));
      const read = (image) => draw(newCanvas(""), image, { width, height }).getImageData(0, 0, width, height);
      const source = read(this.before);
      const result = new ImageData(source.data.slice(), width, height);
      this.#drafts.set(scale, { source, result, mask: this.#mask && read(this.#mask).data });
    }
    return this.#drafts.get(scale);
  }

  async finish(query, isStillWanted) {
    const { look, viewport } = this;
    const isWanted = () => isStillWanted() && this.look === look && this.viewport === viewport;
    const rendered = await getPicture(this.number, "after", { ...viewport, ...query }, isWanted);
    if (!rendered || this.look !== look || this.viewport !== viewport) return;
    draw(this.after, rendered.bitmap);
    rendered.bitmap.close();
    this.#become("final");
  }

  #become(state) {
    if (state !== "error") this.error = null;
    else if (this.state === "error") this.state = null; // The cause may be new.
    if (state === this.state) return;
    this.state = state;
    this.dispatchEvent(new Event("state"));
  }
}

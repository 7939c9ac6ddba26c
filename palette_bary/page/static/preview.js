// Keeps the pictures in view up with the choices: blended at once, then truly fitted, then rendered.

import { ask, getTable } from "./server.js";
import { blended, halved, paletteShift } from "./tables.js";

const REST = 120; // In ms. A control that is still for so long has come to rest.
const RETRY = 400; // In ms, after another window has taken over the fitting.
const FEW_GROUPS = 12; // Up to here, each weighs too much to be left out of a blend.
const PIXELS_A_FRAME = 300_000; // What a slow machine drafts in about 10 ms.

export class Preview extends EventTarget {
  fit = null; // The one on screen: its key, number, shares, palette, images and tables.
  problem = null;
  isMoving = false;
  #isOutdated = false;
  #isWorking = false;
  #isFramePending = false;
  #isBehind = false; // Whether the choices have changed since the last paint.
  #timer = null;
  #waysBack = new Map(); // For each group, from the latest fit that has given one.
  #alwaysFitted;

  // `inView` gives the pictures that are to be kept up.
  constructor(choices, inView) {
    super();
    Object.assign(this, { choices, inView });
    const { groups, images } = choices.set;
    const firsts = () => groups.map((_, group) => images.findIndex((image) => image.group === group));
    this.#alwaysFitted = groups.length <= FEW_GROUPS ? firsts() : [];
    choices.addEventListener("change", ({ detail }) => {
      this.#isBehind = true;
      this.isMoving = detail.isMoving;
      this.problem = null;
      this.refresh(detail.isMoving ? REST : 0);
    });
  }

  refresh(delay = 0) {
    this.#isOutdated = true;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#timer = null;
      this.isMoving = false;
      this.#work();
    }, delay);
    if (this.#isFramePending) return;
    this.#isFramePending = true;
    requestAnimationFrame(() => {
      this.#isFramePending = false;
      this.paint();
    });
  }

  get isTrue() { return this.fit?.key === this.choices.fitKey; }

  // "loading", "original", "blend", "fit" or "final": how far the least advanced picture has come.
  get state() {
    const states = this.inView().map((picture) => picture.state);
    if (!states.length) return "loading";
    const least = ["loading", "original", "blend", "fit"].find((state) => states.includes(state));
    if (least === "loading" || least === "original") return least;
    return this.#isBehind || !this.isTrue ? (this.fit ? "blend" : "original") : (least ?? "final");
  }

  // The table that takes the fitted palette to that of the present weights, or null.
  #shift() {
    if (this.isTrue) return null;
    const shares = this.choices.shares;
    if (!shares.some(Boolean)) return null;
    const changes = [...this.#waysBack].map(([group, table]) => [shares[group] - this.fit.shares[group], table]);
    return paletteShift(changes);
  }

  paint() {
    this.#isBehind = false;
    const tables = new Map();
    let shift = null;
    if (this.fit) {
      shift = this.#shift();
      const pictures = this.inView().filter((picture) => picture.isLoaded);
      const pixels = pictures.reduce((sum, picture) => sum + picture.pixels, 0);
      const scale = this.isMoving ? Math.min(1, Math.ceil(8 * Math.sqrt(PIXELS_A_FRAME / pixels)) / 8) : 1;
      const state = this.isTrue && !this.isMoving ? "fit" : "blend";
      for (const picture of pictures) {
        const { number } = picture, strength = this.choices.strengthOf(number);
        const look = [this.fit.number, this.fit.key, this.choices.fitKey, strength, shift ? this.fit.backward.size : 0].join();
        const error = this.fit.images[number]?.error;
        if (error) picture.fail(new Error(error));
        else if (!this.fit.forward.has(number)) picture.showOriginal();
        else if (picture.look !== look || (picture.state === "blend" && !this.isMoving && this.isTrue)) {
          const forward = this.fit.forward.get(number);
          if (!tables.has(number)) tables.set(number, blended(this.isMoving ? halved(forward) : forward, shift, strength));
          picture.draft(tables.get(number), look, state, scale);
        }
      }
    }
    this.dispatchEvent(new CustomEvent("paint", { detail: { tables, shift } }));
  }

  // One round at a time, since the server has one fit at a time.
  async #work() {
    if (this.#isWorking) return;
    this.#isWorking = true;
    while (this.#isOutdated && this.#timer === null) {
      this.#isOutdated = false;
      try {
        await this.#round();
      } catch (error) {
        this.#failed(error);
      }
      this.paint();
    }
    this.#isWorking = false;
  }

  async #round() {
    await Promise.all(this.inView().map((picture) => picture.loading)); // The originals come first.
    const pictures = this.inView().filter((picture) => picture.isLoaded);
    if (this.#timer !== null || !pictures.length) return;
    const { now, fitKey, shares } = this.choices;
    const numbers = [...new Set([...pictures.map((picture) => picture.number), ...this.#alwaysFitted])];
    const answer = await ask("POST", "fit", { choices: now, images: numbers });

    const isSame = this.fit?.key === fitKey && this.fit.number === answer.number;
    const fit = isSame ? this.fit : { ...answer, key: fitKey, shares, forward: new Map(), backward: new Map() };
    Object.assign(fit.images, answer.images);
    const query = { fit: fit.number, only: now.only ?? "" };
    const fitted = numbers.filter((number) => !fit.images[number].error);
    // A fit that is outdated by now still blends better than an older one, or than none.
    await Promise.all(fitted.map((number) => this.#fetch(fit, "forward", number, query)));
    this.fit = fit;
    this.paint();
    await Promise.all(fitted.map((number) => this.#fetch(fit, "backward", number, query)));

    const isStillWanted = () => this.isTrue && !this.isMoving;
    for (const picture of pictures.filter((picture) => picture.state === "fit")) {
      const strength = this.choices.strengthOf(picture.number);
      picture
        .finish({ ...query, strength }, isStillWanted)
        .catch((error) => (error.kind === "refused" ? picture.fail(error) : this.#failed(error)));
    }
  }

  async #fetch(fit, way, number, query) {
    if (fit[way].has(number)) return;
    try {
      fit[way].set(number, await getTable(number, way, query, () => true));
      if (way === "backward") this.#waysBack.set(this.choices.set.images[number].group, fit[way].get(number));
    } catch (error) {
      if (error.kind !== "refused") throw error;
      if (way === "forward") fit.images[number].error = error.message;
    }
  }

  #failed(error) {
    if (!error.kind) throw error;
    if (error.kind === "refused" && !this.#isOutdated) this.problem = error.message;
    if (error.kind === "superseded" && !this.#isOutdated) this.refresh(RETRY);
  }
}

// The whole set. It fills the window if it fits, and otherwise scrolls and loads what is in view.

import { Tile } from "./tile.js";
import { byId, inDevicePixels } from "./widgets.js";

const GAP = 12; // As in the style sheet.
const USUAL_ASPECT = 1.5; // Until the images say otherwise.
// In rem: the width that a tile's controls need, and the smallest picture that can be judged.
const LEAST_WIDTH = 20, LEAST_HEIGHT = 9, USUAL_WIDTH = 24;
const SCROLL_REST = 80; // In ms. What is only scrolled past isn't loaded.

export class Grid {
  element = byId("grid");
  #inView = new Set();
  #chosenColumns = null;
  #aspects = null;
  #timer = null;

  constructor(choices, preview, open) {
    this.preview = preview;
    this.tiles = choices.set.images.map((_, number) => new Tile(number, choices, open, () => preview.paint()));
    this.element.append(...this.tiles.map((tile) => tile.element));
    this.#layOut();

    const tileOf = new Map(this.tiles.map((tile) => [tile.element, tile]));
    const observer = (margin, react) => {
      const each = (entries) => entries.forEach((entry) => react(tileOf.get(entry.target), entry.isIntersecting));
      return new IntersectionObserver(each, { root: this.element, rootMargin: margin });
    };
    const near = observer("10% 0px", (tile, isNear) => {
      this.#inView[isNear ? "add" : "delete"](tile);
      if (isNear) tile.showChoices();
      this.#loadSoon(this.#aspects ? SCROLL_REST : 0);
    });
    const far = observer("200% 0px", (tile, isNear) => isNear || tile.picture.unload());
    for (const { element } of this.tiles) [near, far].forEach((each) => each.observe(element));
    new ResizeObserver(() => this.#layOut()).observe(this.element);
  }

  get inView() {
    return [...this.#inView].sort((first, second) => first.number - second.number);
  }

  changeColumns(step) {
    this.#chosenColumns = this.columns + step;
    this.#layOut();
  }

  #layOut() {
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    const { offsetWidth, offsetHeight } = this.element;
    const controls = 3.7 * rem, count = this.tiles.length;
    const aspects = this.#aspects ?? [USUAL_ASPECT]; // From the narrowest to the widest.
    const share = (space, parts) => (space - GAP) / parts - GAP;
    const most = Math.max(1, Math.min(count, Math.floor((offsetWidth - GAP) / (LEAST_WIDTH * rem + GAP))));

    // The number of columns that shows the most of the pictures with no scrolling.
    let best = { area: 0 };
    for (let columns = 1; columns <= most; columns++) {
      const width = share(offsetWidth, columns);
      const height = Math.min(share(offsetHeight, Math.ceil(count / columns)) - controls, width / aspects[0]);
      const area = aspects.reduce((sum, aspect) => sum + Math.min(width, height * aspect) ** 2 / aspect, 0);
      if (height >= LEAST_HEIGHT * rem && area > best.area) best = { area, columns, height };
    }
    const wanted = this.#chosenColumns ?? best.columns ?? Math.round(offsetWidth / (USUAL_WIDTH * rem));
    this.columns = Math.max(1, Math.min(most, wanted));
    const natural = share(offsetWidth, this.columns) / aspects[aspects.length >> 1];
    const height = this.columns === best.columns ? best.height : Math.min(natural, offsetHeight - 2 * GAP - controls);
    this.element.style.setProperty("--columns", this.columns);
    this.element.style.setProperty("--column-width", `${Math.ceil(Math.max(LEAST_WIDTH * rem, height * aspects.at(-1)))}px`);
    this.element.style.setProperty("--row-height", `${Math.floor(height + controls)}px`);
    byId("smaller").disabled = this.columns === most;
    byId("larger").disabled = this.columns === 1;
    this.#loadSoon(this.#aspects ? SCROLL_REST : 0);
  }

  #loadSoon(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#load(), delay);
  }

  async #load() {
    const tiles = this.inView;
    if (!tiles.length) return;
    const viewport = inDevicePixels(tiles[0].frame.getBoundingClientRect());
    for (const tile of this.tiles) {
      if (this.#inView.has(tile)) tile.picture.load(viewport);
      else if (tile.picture.state === "loading") tile.picture.unload(); // It gives up its turn.
    }
    this.preview.refresh();
    if (this.#aspects) return;
    await Promise.all(tiles.map((tile) => tile.picture.loading));
    const sizes = tiles.map((tile) => tile.picture.fullSize).filter(Boolean);
    const aspects = sizes.map(([width, height]) => width / height).sort((first, second) => first - second);
    this.#aspects = aspects.length ? aspects : [USUAL_ASPECT];
    this.#layOut();
  }
}

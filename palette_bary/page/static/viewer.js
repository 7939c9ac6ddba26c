// One image, large, with a wipe between before and after. At 100%, its real pixels lie over that.

import { Picture } from "./picture.js";
import { ARROWS, byId, inDevicePixels, onDrag, sentence, setText } from "./widgets.js";

const PAN_REST = 100; // In ms, before the real pixels of a new place are fetched.
const KEY_PAN = 0.2; // Of the stage's size.

export class Viewer {
  tile = null;
  #whole = null;
  #detail = null;
  #center = null; // At 100%: the image's pixel in the middle of the stage.
  #timer = null;
  #stage = byId("stage");

  constructor(grid, preview) {
    Object.assign(this, { grid, preview });
    const stage = this.#stage, wipe = byId("wipe");
    const showWipe = () => stage.style.setProperty("--wipe", `${wipe.value}%`);
    wipe.addEventListener("input", showWipe);
    showWipe();
    byId("close").addEventListener("click", () => this.close());
    byId("previous").addEventListener("click", () => this.step(-1));
    byId("next").addEventListener("click", () => this.step(1));
    byId("zoom").addEventListener("click", () => this.toggleZoom());
    stage.addEventListener("dblclick", (event) => event.target === wipe || this.toggleZoom(event));
    stage.addEventListener("wheel", (event) => this.#pan(event.deltaX, event.deltaY), { passive: true });
    stage.addEventListener("keydown", (event) => {
      const [across, down] = (event.target === stage && ARROWS[event.key]) || [0, 0];
      if (this.#center) this.#pan(across * KEY_PAN * stage.clientWidth, down * KEY_PAN * stage.clientHeight);
      else if (across) this.step(across);
    });
    let last;
    const start = (event) => (last = event).target !== wipe;
    onDrag(stage, start, (event) => {
      if (this.#center) this.#pan(last.clientX - event.clientX, last.clientY - event.clientY);
      else if (event !== last) {
        wipe.value = (100 * (event.clientX - stage.getBoundingClientRect().left)) / stage.clientWidth;
        showWipe();
      }
      last = event;
    });
    new ResizeObserver(() => this.tile && this.#loadSoon()).observe(stage);
  }

  get pictures() {
    return this.#center ? [this.#detail, this.#whole] : [this.#whole];
  }

  open(number) {
    const wasOpen = Boolean(this.tile);
    this.#putControlsBack();
    this.tile = this.grid.tiles[number];
    this.tile.showChoices();
    [this.#whole, this.#detail] = [0, 1].map(() => new Picture(number, this.tile.picture.isMasked, () => this.preview.paint()));
    for (const picture of [this.#whole, this.#detail]) {
      picture.addEventListener("state", () => this.#show());
      picture.addEventListener("load", () => this.#show());
    }
    this.#whole.addEventListener("load", () => this.#pan(0, 0));
    byId("before-layer").replaceChildren(this.#whole.before, this.#detail.before);
    byId("after-layer").replaceChildren(this.#whole.after, this.#detail.after);
    byId("viewer-controls").replaceChildren(this.tile.controls);
    byId("viewer").hidden = false;
    this.grid.element.inert = byId("size").inert = true;
    if (!wasOpen || document.activeElement === document.body) this.#stage.focus();
    this.#show();
    this.#load();
  }

  close() {
    if (!this.tile) return;
    const { frame } = this.tile;
    this.#putControlsBack();
    this.tile = this.#center = null;
    byId("viewer").hidden = true;
    this.grid.element.inert = byId("size").inert = false;
    frame.focus();
    this.preview.refresh();
  }

  step(by) {
    const count = this.grid.tiles.length;
    if (this.tile) this.open((this.tile.number + by + count) % count);
  }

  // Into the place of the pointer, if its event is given.
  toggleZoom(event) {
    if (!this.tile || !this.#whole.isLoaded) return;
    const [width, height] = this.#whole.fullSize, box = this.#whole.before.getBoundingClientRect();
    const shares = event ? [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height] : [0.5, 0.5];
    this.#center = this.#center ? null : [shares[0] * width, shares[1] * height];
    this.#detail.unload();
    this.#pan(0, 0);
    this.#show();
    this.preview.refresh();
  }

  #putControlsBack() {
    this.tile?.element.append(this.tile.controls);
  }

  #pan(across, down) {
    if (!this.#center || !this.#whole.isLoaded) return;
    const { width, height } = this.#size;
    const within = (place, shown, full) => (shown < full ? Math.max(shown / 2, Math.min(full - shown / 2, place)) : full / 2);
    const [x, y] = this.#center, [fullWidth, fullHeight] = this.#whole.fullSize;
    this.#center = [within(x + across * devicePixelRatio, width, fullWidth), within(y + down * devicePixelRatio, height, fullHeight)];
    this.#show();
    this.#loadSoon();
  }

  get #size() {
    return inDevicePixels(this.#stage.getBoundingClientRect());
  }

  // At 100%: the image's pixel at the stage's top left corner.
  get #corner() {
    const { width, height } = this.#size;
    return [Math.round(this.#center[0] - width / 2), Math.round(this.#center[1] - height / 2)];
  }

  #loadSoon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.tile && this.#load(), PAN_REST);
    this.#show();
  }

  #load() {
    this.#whole.load(this.#size);
    if (this.#center && this.#whole.isLoaded) {
      const [left, top] = this.#corner.map((place) => Math.max(0, place));
      this.#detail.load({ ...this.#size, left, top });
    }
    this.preview.refresh();
  }

  #show() {
    if (!this.tile) return;
    const whole = this.#whole, detail = this.#detail, size = this.#size;
    this.#stage.dataset.state = whole.state;
    this.#stage.classList.toggle("zoomed", Boolean(this.#center));
    byId("zoom").ariaPressed = Boolean(this.#center);
    setText(byId("stage-error"), whole.error ? sentence(whole.error) : "");
    const pixels = whole.fullSize ? ` · ${whole.fullSize.join(" × ")}` : "";
    setText(byId("position"), `${this.tile.number + 1} of ${this.grid.tiles.length}${pixels}`);
    place(whole, null);
    place(detail, null);
    if (whole.isLoaded) {
      const [width, height] = whole.fullSize;
      const scale = this.#center ? 1 : Math.min(size.width / width, size.height / height);
      const [left, top] = this.#center ? this.#corner : [(width * scale - size.width) / 2, (height * scale - size.height) / 2];
      place(whole, [-left, -top, width * scale, height * scale]);
      if (this.#center && detail.isLoaded) {
        place(detail, [detail.viewport.left - left, detail.viewport.top - top, detail.before.width, detail.before.height]);
      }
    }
    this.#stage.dispatchEvent(new Event("state", { bubbles: true }));
  }
}

// `box` is its left, top, width and height in the screen's pixels, or null to hide it.
function place(picture, box) {
  const [left, top, width, height] = (box ?? [0, 0, 0, 0]).map((length) => `${Math.round(length) / devicePixelRatio}px`);
  for (const canvas of [picture.before, picture.after]) Object.assign(canvas.style, { left, top, width, height });
}

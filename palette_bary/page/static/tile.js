// One image in the grid, with its own controls.

import { Picture } from "./picture.js";
import { mappedSwatches } from "./tables.js";
import { byId, percent, sentence, setText, showSlider, showSwatches } from "./widgets.js";

const USUAL_MOST_WEIGHT = 5;

export class Tile {
  constructor(number, choices, open, onLoad) {
    const { name, group, masked } = choices.set.images[number];
    this.element = byId("tile").content.firstElementChild.cloneNode(true);
    const part = (this.part = (selector) => (this.controls ?? this.element).querySelector(selector));
    this.frame = part(".frame");
    this.controls = part(".controls");
    Object.assign(this, { number, name, group, choices, picture: new Picture(number, masked, onLoad) });

    this.frame.prepend(this.picture.before, this.picture.after);
    this.frame.addEventListener("click", () => open(number));
    this.picture.addEventListener("state", () => this.#showState());
    this.#showState();
    part(".name").textContent = part(".name").title = this.element.ariaLabel = name;

    const weight = part(".weight input"), strength = part(".strength input");
    weight.max = Math.max(USUAL_MOST_WEIGHT, Math.ceil(choices.set.start.weights[group]));
    weight.ariaLabel = `Weight of ${name}`;
    strength.ariaLabel = `Strength of ${name}`;
    part(".reference").ariaLabel = `Make ${name} the reference`;
    part(".follow").ariaLabel = `Give ${name} the set's strength again`;
    weight.addEventListener("input", () => choices.changeGroup("weights", group, weight.valueAsNumber, weight));
    strength.addEventListener("input", () => choices.changeGroup("strengths", group, strength.valueAsNumber, strength));
    part(".follow").addEventListener("click", () => {
      choices.changeGroup("strengths", group, null);
      strength.focus();
    });
    part(".reference").addEventListener("click", () => {
      choices.change({ reference: choices.now.reference === number ? null : number });
    });
  }

  showChoices() {
    const { part, choices, group, number } = this;
    const weight = choices.now.weights[group], strength = choices.strengthOf(number);
    const isReference = choices.now.reference === number, isOwn = choices.now.strengths[group] !== null;
    const shown = [weight, strength, isReference, isOwn, choices.isAverage].join();
    if (shown === this.shown) return;
    this.shown = shown;
    showSlider(part(".weight input"), part(".weight output"), weight, `${Number(weight.toFixed(2))}×`);
    showSlider(part(".strength input"), part(".strength output"), strength, percent(strength));
    part(".weight input").disabled = !choices.isAverage;
    part(".reference").ariaPressed = isReference;
    setText(part(".reference"), isReference ? "The reference" : "Make reference");
    this.controls.classList.toggle("own-strength", isOwn);
  }

  showFit({ swatches, warnings }, table) {
    const [before, after] = this.part(".strips").children, note = this.part(".note");
    showSwatches(before, swatches);
    showSwatches(after, mappedSwatches(swatches, table));
    note.hidden = !warnings.length;
    note.title = note.ariaLabel = warnings.map(sentence).join("\n");
  }

  #showState() {
    const { state, error } = this.picture;
    this.element.dataset.state = state;
    this.controls.classList.toggle("failed", state === "error" && !this.picture.isLoaded);
    setText(this.frame.querySelector(".error"), error ? sentence(error) : "");
    this.frame.ariaLabel = error ? `${this.name}: ${error}` : `Open ${this.name}`;
  }
}

// What the user has set, with its history. The server keeps the latest, for a reload.

const ONE_GESTURE = 700; // In ms. Changes of one control that follow so closely are undone together.
const FOR_EXPORT = ["output", "lut", "save_palette", "overwrite"];

export class Choices extends EventTarget {
  #past = [];
  #future = [];
  #lastControl = null;
  #lastTime = 0;
  #isDragging = false;

  constructor(set) {
    super();
    this.set = set;
    this.now = set.choices;
    addEventListener("pointerdown", () => ([this.#isDragging, this.#lastControl] = [true, null]), true);
    addEventListener("pointerup", () => (this.#isDragging = false), true);
  }

  // `control` is given for a slider, whose moves make one step of the history.
  change(changes, control = null) {
    const goesOn = this.#isDragging || performance.now() - this.#lastTime < ONE_GESTURE;
    if (!(control && control === this.#lastControl && goesOn)) this.#past.push(this.now);
    [this.#future, this.#lastControl, this.#lastTime] = [[], control, performance.now()];
    this.#become({ ...this.now, ...changes }, Boolean(control));
  }

  changeGroup(name, group, value, control) {
    this.change({ [name]: this.now[name].with(group, value) }, control);
  }

  // These aren't part of the look, so they aren't undone.
  changeExport(changes) {
    this.#become({ ...this.now, ...changes }, false);
  }

  get canUndo() { return this.#past.length > 0; }
  get canRedo() { return this.#future.length > 0; }
  get canReset() { return JSON.stringify(this.#withExport(this.set.start)) !== JSON.stringify(this.now); }
  undo() { this.#travel(this.#past, this.#future); }
  redo() { this.#travel(this.#future, this.#past); }
  reset() { this.change(this.#withExport(this.set.start)); }

  get isAverage() { return !this.set.target && this.now.reference === null; }

  strengthOf(number) {
    return this.now.strengths[this.set.images[number].group] ?? this.now.strength;
  }

  // Each group's share of the palette. Under a target from outside the set, none has any.
  get shares() {
    const { weights, reference } = this.now;
    if (reference !== null) return weights.map((_, group) => Number(group === this.set.images[reference].group));
    const total = this.isAverage ? weights.reduce((sum, weight) => sum + weight) : 0;
    return weights.map((weight) => (total ? weight / total : 0));
  }

  // Equal for choices that one fit serves.
  get fitKey() {
    const { natural, keep, only, reference, weights } = this.now;
    return JSON.stringify([natural, keep, only, reference, weights]);
  }

  #withExport(choices) {
    return { ...choices, ...Object.fromEntries(FOR_EXPORT.map((name) => [name, this.now[name]])) };
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.now);
    this.#lastControl = null;
    this.#become(this.#withExport(from.pop()), false);
  }

  #become(choices, isMoving) {
    this.now = choices;
    this.dispatchEvent(new CustomEvent("change", { detail: { isMoving } }));
  }
}

// The controls for the whole set, and what the fit says about it.

import { mappedSwatches } from "./tables.js";
import { byId, percent, sentence, setText, showSlider, showSwatches } from "./widgets.js";

const EXACTLY = "Every image gets as much of each color. That suits data sets, but repaints people.";
const inputs = (name) => [...document.getElementsByName(name)];

export function setUpPanel(choices, preview) {
  const { set } = choices, strength = byId("strength");
  const onChange = (name, changes) => {
    for (const input of inputs(name)) input.addEventListener("change", () => choices.change(changes(input.value)));
  };
  onChange("mode", (mode) => ({ natural: mode === "natural" }));
  onChange("only", (only) => ({ only: only || null }));
  onChange("keep", () => ({ keep: inputs("keep").filter((box) => box.checked).map((box) => box.value) }));
  strength.addEventListener("input", () => choices.change({ strength: strength.valueAsNumber }, strength));

  function showChoices() {
    const { now } = choices;
    for (const input of inputs("mode")) input.checked = (input.value === "natural") === now.natural;
    for (const input of inputs("only")) input.checked = input.value === (now.only ?? "");
    for (const input of inputs("keep")) input.checked = now.keep.includes(input.value);
    showSlider(strength, byId("strength-value"), now.strength, percent(now.strength));
    setText(byId("source"), sourceOfPalette());
  }

  function sourceOfPalette() {
    const { reference, weights } = choices.now;
    if (reference !== null) return `That of ${set.images[reference].name}, the reference.`;
    if (set.paired) return `Each image has its own, from ${set.target}.`;
    if (set.target) return `That of ${set.target}.`;
    return new Set(weights).size > 1 ? "The weighted average of the set." : "The average of the set.";
  }

  function showFit({ detail }) {
    const { fit } = preview;
    if (fit) showSwatches(byId("palette"), mappedSwatches(fit.palette, detail.shift));
    setText(byId("found"), choices.now.natural ? commonestFinding(fit) : EXACTLY);
    setText(byId("warnings"), [...set.warnings, ...(fit?.warnings ?? [])].map(sentence).join("\n"));
  }

  choices.addEventListener("change", showChoices);
  preview.addEventListener("paint", showFit);
  showChoices();
}

function commonestFinding(fit) {
  const counts = new Map();
  for (const { found } of Object.values(fit?.images ?? {})) {
    const text = found && `Found ${found[0]}. ${sentence(found[1])}`;
    if (text) counts.set(text, (counts.get(text) ?? 0) + 1);
  }
  return [...counts].sort((first, second) => second[1] - first[1])[0]?.[0] ?? "Subjects keep looking like themselves.";
}

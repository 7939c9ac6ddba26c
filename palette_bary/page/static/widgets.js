// Small things that the parts of the page share.

export const byId = (id) => document.getElementById(id);

export const percent = (share) => `${Math.round(100 * share)}%`;

// The server's messages are clauses, to follow a file's name.
export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function showSlider(input, output, value, text) {
  input.value = value;
  input.style.setProperty("--filled", percent(value / input.max));
  setText(output, text);
}

export function showSwatches(strip, colors) {
  while (strip.children.length < colors.length) strip.append(document.createElement("i"));
  [...strip.children].forEach((swatch, place) => (swatch.style.background = colors[place] ?? "none"));
}

export function inDevicePixels({ width, height }) {
  const [across, down] = [width, height].map((side) => Math.max(1, Math.floor(side * devicePixelRatio)));
  return { width: across, height: down };
}

// Calls `move` with each place of the pointer, from where it goes down until it is lifted.
export function onDrag(element, start, move) {
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || start(event) === false) return;
    element.setPointerCapture(event.pointerId);
    move(event);
  });
  element.addEventListener("pointermove", (event) => {
    if (element.hasPointerCapture(event.pointerId)) move(event);
  });
}

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

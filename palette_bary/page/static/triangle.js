// For three images: a point in a triangle, whose nearness to each corner is that image's weight.

import { ARROWS, byId, onDrag, percent, setText } from "./widgets.js";

const KEY_STEP = 0.03; // Of the triangle's size.
const THUMBNAIL = 96; // In pixels.

export function setUpTriangle(choices, tiles) {
  const triangle = byId("triangle"), handle = byId("handle");
  byId("mix").hidden = false;
  const captions = choices.set.groups.map((name, group) => {
    const [figure, canvas, caption] = ["figure", "canvas", "figcaption"].map((tag) => document.createElement(tag));
    const { picture } = tiles.find((tile) => tile.group === group);
    picture.addEventListener("load", () => {
      Object.assign(canvas, { width: THUMBNAIL, height: (THUMBNAIL * picture.before.height) / picture.before.width });
      canvas.getContext("2d").drawImage(picture.before, 0, 0, canvas.width, canvas.height);
    });
    Object.assign(canvas, { role: "img", ariaLabel: name });
    figure.append(canvas, caption);
    triangle.append(figure);
    return caption;
  });

  // Places go from 0 to 1, across and down. The corners are the top, the left and the right.
  function place() {
    const [top, left, right] = choices.shares.some(Boolean) ? choices.shares : [1 / 3, 1 / 3, 1 / 3];
    return [top / 2 + right, left + right];
  }

  function moveTo(across, down) {
    const shares = [1 - down, 0.5 + down / 2 - across, across - 0.5 + down / 2].map((share) => Math.max(0, share));
    const total = shares[0] + shares[1] + shares[2];
    choices.change({ reference: null, weights: shares.map((share) => Number(((3 * share) / total).toFixed(2))) }, handle);
  }

  function show() {
    [handle.style.left, handle.style.top] = place().map((share) => `${100 * share}%`);
    choices.shares.forEach((share, group) => setText(captions[group], percent(share)));
  }

  onDrag(triangle, () => handle.focus(), ({ clientX, clientY }) => {
    const box = triangle.getBoundingClientRect();
    moveTo((clientX - box.left) / box.width, (clientY - box.top) / box.height);
  });
  handle.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    moveTo(...place().map((share, axis) => share + KEY_STEP * ARROWS[event.key][axis]));
  });
  choices.addEventListener("change", show);
  show();
}

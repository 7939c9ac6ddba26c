// Puts the page together, and has its status line and its keys.

import { Choices } from "./choices.js";
import { setUpCommand } from "./command.js";
import { setUpExport } from "./export.js";
import { Grid } from "./grid.js";
import { setUpPanel } from "./panel.js";
import { Preview } from "./preview.js";
import { ask } from "./server.js";
import { setUpTriangle } from "./triangle.js";
import { Viewer } from "./viewer.js";
import { byId, sentence, setText } from "./widgets.js";

const HEARTBEAT = 1500; // In ms.
const STATES = {
  loading: "Loading the originals…",
  original: "Originals, while fitting…",
  blend: "Live blend, while fitting…",
  fit: "True fit, finishing…",
  final: "True fit",
  held: "Originals",
  problem: "No fit",
};

const heartbeat = setInterval(() => ask("GET", "export").catch(showStopped), HEARTBEAT);
const set = await ask("GET", "set");
const choices = new Choices(set);
const preview = new Preview(choices, () => (viewer.tile ? viewer.pictures : grid.inView.map((tile) => tile.picture)));
const grid = new Grid(choices, preview, (number) => viewer.open(number));
const viewer = new Viewer(grid, preview);
const tilesInView = () => (viewer.tile ? [viewer.tile, ...grid.inView] : grid.inView);

document.title = `${set.title} · palette-bary`;
byId("title").textContent = `${set.title} · ${set.images.length} ${set.images.length === 1 ? "image" : "images"}`;
document.body.classList.toggle("has-target", Boolean(set.target));
setUpPanel(choices, preview);
setUpCommand(choices);
setUpExport(choices);
if (set.groups.length === 3 && !set.target) setUpTriangle(choices, grid.tiles);

function showStopped() {
  clearInterval(heartbeat);
  byId("export-dialog").close();
  byId("last-command").textContent = byId("command").textContent;
  byId("stopped").showModal();
  byId("status").dataset.state = "stopped";
  byId("status").textContent = "The server has stopped";
}

function showStatus() {
  if (byId("status").dataset.state === "stopped") return;
  const isHeld = document.body.classList.contains("originals");
  const state = isHeld ? "held" : preview.problem ? "problem" : preview.state;
  byId("status").dataset.state = state;
  setText(byId("status"), state === "blend" && preview.isMoving ? "Live blend" : STATES[state]);
  byId("problem").hidden = !preview.problem;
  setText(byId("problem"), preview.problem ? sentence(preview.problem) : "");
}

function showChoices() {
  for (const tile of tilesInView()) tile.showChoices();
  byId("undo").disabled = !choices.canUndo;
  byId("redo").disabled = !choices.canRedo;
  byId("reset").disabled = !choices.canReset;
  showStatus();
}

function holdOriginals(isHeld) {
  document.body.classList.toggle("originals", isHeld);
  byId("originals").ariaPressed = isHeld;
  showStatus();
}

choices.addEventListener("change", showChoices);
showChoices();
preview.addEventListener("paint", ({ detail }) => {
  for (const [number, table] of detail.tables) grid.tiles[number].showFit(preview.fit.images[number], table);
  showStatus();
});
byId("stage").addEventListener("state", showStatus);
for (const { picture } of grid.tiles) picture.addEventListener("state", showStatus);

byId("undo").addEventListener("click", () => choices.undo());
byId("redo").addEventListener("click", () => choices.redo());
byId("reset").addEventListener("click", () => choices.reset());
byId("smaller").addEventListener("click", () => grid.changeColumns(1));
byId("larger").addEventListener("click", () => grid.changeColumns(-1));
byId("originals").addEventListener("pointerdown", () => holdOriginals(true));
for (const end of ["pointerup", "pointercancel", "blur"]) addEventListener(end, (event) => {
  if (end === "blur" || !heldKey) holdOriginals(false);
});

const KEYS = {
  z: () => viewer.toggleZoom(),
  escape: () => viewer.close(),
  "+": () => grid.changeColumns(-1),
  "=": () => grid.changeColumns(-1),
  "-": () => grid.changeColumns(1),
};
let heldKey = null;

addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]")) return;
  const key = event.key.toLowerCase();
  const pressesOriginals = event.target === byId("originals") && [" ", "enter"].includes(key);
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return;
    if (key === "y" || event.shiftKey) choices.redo();
    else choices.undo();
  } else if (key === "o" || key === "\\" || pressesOriginals) {
    heldKey = event.code;
    holdOriginals(true);
  } else if (viewer.tile && ["pageup", "pagedown"].includes(key)) viewer.step(key === "pageup" ? -1 : 1);
  else if (KEYS[key] && !event.altKey) KEYS[key]();
  else return;
  event.preventDefault();
});
addEventListener("keyup", (event) => {
  if (event.code !== heldKey) return;
  heldKey = null;
  holdOriginals(false);
});

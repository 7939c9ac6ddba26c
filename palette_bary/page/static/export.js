// The export dialog: its options, the question before replacing, the progress and the result.

import { ask } from "./server.js";
import { byId, sentence } from "./widgets.js";

const POLL = 200; // In ms.

export function setUpExport(choices) {
  const dialog = byId("export-dialog");
  const output = byId("output"), palette = byId("save-palette"), luts = byId("save-luts");

  function show(step) {
    if (dialog.open && dialog.dataset.step === step) return;
    dialog.dataset.step = step;
    if (!dialog.open) dialog.showModal();
    dialog.querySelector(`[data-for=${step}] :is(input, button)`).focus();
  }

  function showOptions(error) {
    const { now, set } = choices;
    [output.value, palette.checked, luts.checked] = [now.output, now.save_palette, Boolean(now.lut)];
    palette.disabled = set.paired && now.reference === null;
    byId("export-error").textContent = error ? sentence(error) : "";
    show("options");
  }

  async function start(replace) {
    if (replace) choices.changeExport({ overwrite: true });
    try {
      await follow(await ask("POST", "export", { choices: choices.now, replace }));
    } catch (error) {
      if (error.kind === "exists") {
        byId("existing").textContent = error.message;
        show("replace");
      } else if (error.kind !== "stopped") showOptions(error.message);
    }
  }

  async function follow(status) {
    while (status.state === "running") {
      show("running");
      const count = status.total > 1 ? `: ${Math.floor(status.done)} of ${status.total}` : "";
      byId("stage-name").textContent = status.stage + count;
      Object.assign(byId("progress"), { max: status.total || 1, value: status.done });
      await new Promise((resolve) => setTimeout(resolve, POLL));
      status = await ask("GET", "export");
    }
    const counts = Object.entries(status.counts ?? {}).reverse().map(([what, count]) => `${count} ${what}`);
    byId("result").textContent = status.error ? `The export ended early: ${status.error}.` : `${counts.join(", ")}. The files are in ${status.output}`;
    const remarks = [...(status.failures ?? []), ...(status.warnings ?? [])];
    byId("remarks").replaceChildren(...remarks.map((text) => Object.assign(document.createElement("li"), { textContent: text })));
    show("result");
  }

  byId("export").addEventListener("click", () => showOptions());
  // Agreeing to replace was for the files that were named.
  output.addEventListener("input", () => output.value && choices.changeExport({ output: output.value, overwrite: choices.set.start.overwrite }));
  palette.addEventListener("change", () => choices.changeExport({ save_palette: palette.checked }));
  luts.addEventListener("change", () => choices.changeExport({ lut: luts.checked ? (choices.set.start.lut ?? "cube") : null }));
  dialog.querySelector("form").addEventListener("submit", (event) => {
    event.preventDefault();
    start(false);
  });
  byId("replace").addEventListener("click", () => start(true));
  byId("keep-outputs").addEventListener("click", () => showOptions());
  byId("stop-export").addEventListener("click", () => ask("DELETE", "export").catch(() => {}));
  for (const button of dialog.querySelectorAll("[data-closes]")) button.addEventListener("click", () => dialog.close());
  dialog.addEventListener("cancel", (event) => dialog.dataset.step === "running" && event.preventDefault());
  // One that was running before a reload is taken up again.
  ask("GET", "export").then((status) => status.state === "running" && follow(status)).catch(() => {});
}

// The command that gives the same files. Sending the choices for it also saves them on the server.

import { ask } from "./server.js";
import { byId, setText } from "./widgets.js";

const SAID_FOR = 1500; // In ms: how long the button says that it has copied.

export function setUpCommand(choices) {
  const command = byId("command"), copy = byId("copy"), label = copy.textContent;
  let sent = null, sending = Promise.resolve();

  async function send() {
    if (sent === choices.now) return;
    sent = choices.now;
    try {
      setText(command, (await ask("PUT", "choices", { choices: sent })).command);
    } catch (error) {
      if (error.kind !== "stopped") setText(command, `# ${error.message}`);
    }
  }

  const update = () => (sending = sending.then(send)); // In order, and only the latest.
  choices.addEventListener("change", update);
  update();

  copy.addEventListener("click", async () => {
    await sending;
    await navigator.clipboard.writeText(command.textContent);
    copy.textContent = "Copied";
    setTimeout(() => (copy.textContent = label), SAID_FOR);
  });
}

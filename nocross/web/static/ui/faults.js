// Saying which part of the site did not load, and offering to try again.

import { dismiss, notify } from "./notices.js";

/** @import { Engine } from "../engine/client.js" */

/** @param {Engine} engine */
export function reportEngineFaults(engine) {
  engine.addEventListener("change", () => {
    const { state, fault } = engine;
    if (!fault) return dismiss("engine");
    const { kind, file, detail } = fault;
    const cause = { key: /** @type {const} */ (`${kind}Fault`), values: { file, detail } };
    notify(
      "engine",
      { key: state === "dead" ? "workerFailed" : "networkFailed", values: { cause } },
      kind === "unsupported" ? undefined : { label: "retry", run: () => engine.retry() },
    );
  });
}

/** boot.js marks the style sheets that failed. */
export function reportMissingStyle() {
  const file = document.querySelector("link[rel=stylesheet][data-failed]")?.getAttribute("href");
  if (!file) return;
  const retry = { label: /** @type {const} */ ("retry"), run: () => location.reload() };
  notify("site", { key: "styleFailed", values: { file } }, retry);
}

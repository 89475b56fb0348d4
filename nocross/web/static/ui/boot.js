// Does what cannot wait for the modules: it sets the theme before the first paint, and says why the
// modules did not start. It is a classic script, in a syntax that browsers too old for the game can
// still read.

{
  const root = document.documentElement;

  const storedTheme = () => {
    try {
      const site = `nocross:${new URL(".", location.href).pathname}`;
      const text = localStorage.getItem(`${site} preferences`) || localStorage.getItem(site);
      const stored = JSON.parse(String(text));
      return (stored.preferences || stored).theme;
    } catch (_) {
      return "auto";
    }
  };
  const theme = storedTheme();
  const prefersDark = theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = theme === "dark" || prefersDark ? "dark" : "light";

  /**
   * @param {string} cause
   * @param {string} [detail]
   */
  const explain = (cause, detail = "") => {
    const box = document.getElementById("not-started");
    if (!box) return; // the game is running
    box.className = "failed";
    for (const line of box.querySelectorAll("p")) line.hidden = line.dataset.cause !== cause;
    for (const code of box.querySelectorAll("samp")) code.textContent = detail;
  };

  /** Only some browsers tell which import failed. */
  const missingScript = () => {
    const files = /** @type {PerformanceResourceTiming[]} */ (
      performance.getEntriesByType("resource")
    );
    const file = files.find((each) => each.responseStatus >= 400 && each.name.endsWith(".js"));
    return file ? `${file.name.split("/").slice(-2).join("/")}: HTTP ${file.responseStatus}` : "";
  };

  const onError = (/** @type {ErrorEvent} */ { target, message }) => {
    if (target instanceof HTMLLinkElement) target.dataset.failed = "";
    else if (location.protocol === "file:") explain("file");
    else if (target instanceof HTMLScriptElement) explain("missing", missingScript());
    else if (message) explain("crashed", message);
  };
  addEventListener("error", onError, true);

  addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.id === "reload") location.reload();
  });
}

// Runs in a notebook's page. Only the browser knows how it can reach the kernel's machine, and
// which origin frames the viewer. An element, because a cell may be attached after its script ran.
if (!customElements.get("fleetprof-viewer")) {
  /** @param {string} base */
  const answers = async (base) => {
    try {
      const reply = await fetch(`${base}healthz`, { signal: AbortSignal.timeout(10_000) });
      return (await reply.json()).ok === true;
    } catch {
      return false;
    }
  };

  /**
   * The viewer's address as this browser sees it, or undefined.
   * @param {DOMStringMap} settings
   */
  const findViewer = async ({ port, path }) => {
    /** @type {{ proxyPort(port: number, options: object): Promise<string> } | undefined} */
    const colab = Reflect.get(window, "google")?.colab?.kernel;
    if (colab) {
      const proxy = await colab.proxyPort(Number(port), { cache: false });
      return proxy.replace(/\/$/, "") + path;
    }
    const config = document.getElementById("jupyter-config-data");
    const jupyter = config ? JSON.parse(config.textContent).baseUrl : document.body.dataset.baseUrl;
    const proxied = `${jupyter}proxy/${port}${path}`;
    if (jupyter && (await answers(proxied))) return proxied;
    const direct = `http://127.0.0.1:${port}${path}`;
    return (await answers(direct)) ? direct : undefined;
  };

  customElements.define(
    "fleetprof-viewer",
    class extends HTMLElement {
      async connectedCallback() {
        if (this.querySelector("iframe")) return;
        const { port, fragment, height } = this.dataset;
        const base = await findViewer(this.dataset);
        if (!base) {
          this.textContent =
            "This browser cannot reach the viewer. If the kernel has restarted, run the cell " +
            "again. If it runs on another machine, install jupyter-server-proxy beside Jupyter " +
            `and restart that, or forward port ${port} and reload this page.`;
          return;
        }
        const ancestors = new Set([location.origin, ...(location.ancestorOrigins ?? [])]);
        ancestors.delete("null");
        const frame = document.createElement("iframe");
        frame.title = "fleetprof";
        frame.allow = "clipboard-write; fullscreen";
        frame.style.cssText = `width: 100%; height: ${Number(height)}px; border: 0`;
        frame.src = `${base}?${new URLSearchParams({ ancestors: [...ancestors].join(" ") })}${fragment}`;
        this.replaceChildren(frame);
      }
    },
  );
}

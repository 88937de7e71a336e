// Opens `agency view` in headless Chromium, and inspects the page as a user sees it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const AGENCY =
  process.env.AGENCY ?? fileURLToPath(new URL("../../build/agency", import.meta.url));

/** The timeout of every wait. */
const TIMEOUT_MS = Number(process.env.AGENCY_TEST_TIMEOUT_MS ?? 60_000);

export function runAgency(...args) {
  return execFileSync(AGENCY, args.map(String), { encoding: "utf8" });
}

export function launchBrowser() {
  const executable = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]);
  return chromium.launch({
    executablePath: `${executable}`.trim(),
    args: [
      "--use-angle=swiftshader",
      "--enable-unsafe-swiftshader",
      "--disable-gpu-compositing",
      "--disable-gpu-rasterization",
      "--disable-accelerated-2d-canvas",
      "--disable-quic",
    ],
  });
}

/** Forwards another local port to `url`, like `ssh -L`. */
async function openTunnel(url) {
  const tunnel = createServer((client) => {
    const upstream = connect(url.port, url.hostname);
    client.pipe(upstream).pipe(client);
    client.on("error", () => upstream.destroy());
    upstream.on("error", () => client.destroy());
  });
  await once(tunnel.listen(0, "127.0.0.1").unref(), "listening");
  return new URL(`http://localhost:${tunnel.address().port}${url.pathname}`);
}

/**
 * Runs `use` on a model's page, then checks for page errors and for requests to other URLs.
 */
export async function withViewer(page, args, options, use) {
  const {
    tunnel = false,
    colorScheme = "light",
    viewport = { width: 1200, height: 700 },
  } = options;
  const server = spawn(AGENCY, ["view", ...args.map(String), "--no-open"]);
  const exited = once(server, "exit");
  const { value: address } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();

  try {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    assert.ok(address, `agency view ${args.join(" ")} printed no address`);
    const url = tunnel ? await openTunnel(new URL(address)) : new URL(address);
    const errors = [];
    page.setDefaultTimeout(TIMEOUT_MS);
    page.on("console", (line) => line.type() === "error" && errors.push(line.text()));
    page.on("pageerror", (error) => errors.push(error.stack));
    page.on("dialog", (dialog) => errors.push(`a dialog: ${dialog.message()}`));
    page.on(
      "request",
      (request) => request.url().startsWith(url.href) || errors.push(request.url()),
    );
    await page.goto(url.href);
    const viewer = new ViewerPage(page, address, server);
    await viewer.waitUntilDisplayed().catch((error) => assert.fail(errors[0] ?? error));
    await use(viewer, page);
    assert.deepEqual(server.killed ? errors.filter((text) => !text.includes("net::")) : errors, []);
  } finally {
    page.removeAllListeners();
    await page.goto("about:blank").catch(() => {});
    server.kill();
    await exited;
  }
}

class ViewerPage {
  constructor(page, address, server) {
    Object.assign(this, { page, address, server });
  }

  /** Queries the server directly, bypassing the page. */
  async fetchJson(path) {
    return (await fetch(this.address + path)).json();
  }

  async waitUntil(condition) {
    for (
      const deadline = Date.now() + TIMEOUT_MS;
      ;
      await new Promise((resolve) => setTimeout(resolve, 20))
    ) {
      const status = await this.fetchJson("status");
      if (!status.busy && (await condition(status))) return status;
      assert.ok(
        Date.now() < deadline,
        `${condition} timed out, with status ${JSON.stringify(status)}`,
      );
    }
  }

  /** Waits until the run is idle, `condition` holds, and the page displays the current step. */
  waitUntilDisplayed(condition = () => true) {
    return this.waitUntil(async (status) => {
      if (status.state === "running" || !condition(status)) return false;
      const shown = await this.page.evaluate(() => [
        document.body.dataset.state,
        document.getElementById("world").dataset.shown,
      ]);
      return `${shown}` === `${status.state},${status.run}:${status.step}`;
    });
  }

  waitForText(selector, text) {
    return this.page.locator(selector).filter({ hasText: text }).first().waitFor();
  }

  getInput(label) {
    return this.page.getByLabel(label, { exact: true });
  }

  async enterValue(label, text) {
    await this.getInput(label).fill(text);
    await this.getInput(label).press("Enter");
  }

  clickButton(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  async download(name) {
    await this.clickButton("Download");
    const started = this.page.waitForEvent("download");
    await this.page.getByRole("link", { name }).click();
    return (await started).path();
  }

  /** Converts a point in a square world to window coordinates, at the default zoom. */
  async toWindowPoint(x, y, worldSize) {
    const bounds = await this.page.locator("#world").boundingBox();
    const scale = Math.min(bounds.width, bounds.height) / worldSize;
    return [
      bounds.x + bounds.width / 2 + (x - worldSize / 2) * scale,
      bounds.y + bounds.height / 2 - (y - worldSize / 2) * scale,
    ];
  }

  /** Returns a screenshot's colours at `points`, and the world's count of saturated pixels. */
  async samplePixels(points = [], path = undefined) {
    const png = (await this.page.screenshot({ path })).toString("base64");
    return this.page.evaluate(
      async ([text, positions]) => {
        const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
        const image = await createImageBitmap(new Blob([bytes]));
        const context = new OffscreenCanvas(image.width, image.height).getContext("2d", {
          willReadFrequently: true,
        });
        context.drawImage(image, 0, 0);
        const { x, y, width, height } = document.getElementById("world").getBoundingClientRect();
        const { data } = context.getImageData(x, y, width, height);
        let saturatedCount = 0;
        for (let offset = 0; offset < data.length; offset += 4) {
          const [red, green, blue] = [data[offset], data[offset + 1], data[offset + 2]];
          saturatedCount += Math.max(red, green, blue) - Math.min(red, green, blue) > 60;
        }
        const getHexColour = (point) =>
          [...context.getImageData(...point, 1, 1).data.slice(0, 3)]
            .map((byte) => byte.toString(16).padStart(2, "0"))
            .join("");
        return { colours: positions.map(getHexColour), saturatedCount };
      },
      [png, points],
    );
  }
}

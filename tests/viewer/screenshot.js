// Takes the README's screenshot, and saves it at the given path. See `make screenshot`.
import { launchBrowser, withViewer } from "./browser.js";

// Every parameter keeps its default, so that the picture shows what `agency view boids` does.
const args = ["boids", "--seed", 1, "--steps", 300, "--threads", 2];
const windowOptions = { colorScheme: "dark", viewport: { width: 1280, height: 760 } };

const browser = await launchBrowser();
const browserPage = await browser.newPage({ deviceScaleFactor: 1.5 });
await withViewer(browserPage, args, windowOptions, async (viewer, page) => {
  await viewer.clickButton("Start");
  await viewer.waitUntilDisplayed(({ state }) => state === "finished");
  await viewer.enterValue("last step", "none");
  await viewer.waitUntilDisplayed(({ state }) => state === "suspended");
  await page.locator("#overlay").press("Enter");
  await viewer.waitForText("#inspected", "boid");
  await viewer.waitForText("#hash", /\w{16}/);
  await page.evaluate(() => {
    document.activeElement.blur();
    document.getElementById("comparison").style.display = "none"; // Its figures vary.
  });
  await page.screenshot({ path: process.argv[2] });
});
await browser.close();

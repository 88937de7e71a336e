// Drives every control of the page in a real browser, and checks the run and the pixels.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { AGENCY, runAgency, launchBrowser, withViewer } from "./browser.js";

const UNIFORM_MOTION = fileURLToPath(new URL("uniform_motion.c", import.meta.url));
const MARKUP = "<img src=x onerror=alert(1)>";
const [BLUE, RED, WHITE, BLACK] = ["4f8ff7", "f2655a", "ffffff", "080a0f"];
const browser = await launchBrowser();
const sharedPage = await browser.newPage();

await test("boids are set up and controlled, and the downloaded config reproduces the run", () =>
  withViewer(sharedPage, ["boids"], {}, async (viewer, page) => {
    const seed = "9223372036854775807";
    await viewer.clickButton("A new seed");
    const { settings } = await viewer.waitUntilDisplayed(({ run }) => run > 1);
    assert.equal(await viewer.getInput("seed").inputValue(), settings.seed);
    await viewer.enterValue("seed", seed);
    await viewer.getInput("boids").fill("300");
    await viewer.clickButton("Start");
    await viewer.waitUntil(({ step, agents }) => step > 2 && agents === 300);
    await viewer.waitForText("#state", "Running");
    assert.ok(await viewer.getInput("boids").isDisabled());

    for (const [name, position] of Object.entries({
      separation: 150,
      alignment: 25,
      cohesion: 200,
    })) {
      await viewer.getInput(`${name} slider`).fill(`${position}`);
      await viewer.waitUntil(({ parameters }) => Number(parameters[name]) === position / 100);
    }
    await viewer.enterValue("cohesion", "invalid");
    await viewer.waitForText(".setting:has(input[aria-invalid=true]) p", "invalid");
    const before = await viewer.fetchJson("status");
    await viewer.waitUntil(
      ({ step, parameters }) => step > before.step && parameters.cohesion === "2",
    );

    await viewer.waitForText("#engines li", before.settings.engine);
    await viewer.getInput("engine").selectOption("fibers");
    await viewer.enterValue("threads", "3");
    await viewer.waitForText("#engines li", "fibers × 3");
    await viewer.waitForText("#rate", /\d/);

    await viewer.clickButton("Suspend");
    const { step } = await viewer.waitUntilDisplayed();
    await viewer.clickButton("Step");
    await viewer.waitUntilDisplayed((status) => status.step === step + 1);
    await viewer.enterValue("last step", `${step + 100}`);
    await viewer.getInput("speed limit slider").press("End");
    await viewer.waitUntil((status) => status.settings.speed_limit === "flat out");
    await viewer.clickButton("Resume");
    assert.equal(
      (await viewer.waitUntilDisplayed(({ state }) => state === "finished")).step,
      step + 100,
    );

    const config = await viewer.download("This run");
    assert.match(readFileSync(config, "utf8"), new RegExp(`"seed": ?${seed}\\b`));
    const replay = JSON.parse(runAgency("run", "--config", config, "--json"));
    assert.deepEqual(
      replay.changes.map(({ name }) => name),
      ["separation", "alignment", "cohesion"],
    );
    await viewer.waitForText("#hash", replay.hash);
    await viewer.waitForText(
      "figure output",
      `${Number(replay.metrics.polarization.toPrecision(4))}`,
    );
    assert.equal(readFileSync(await viewer.download("Agents"), "utf8").split("\n").length, 302);
    assert.match(readFileSync(await viewer.download("Metrics"), "utf8"), /^step,polarization/);
    assert.equal(readFileSync(await viewer.download("Picture"), "latin1").slice(1, 4), "PNG");

    await page.reload();
    await viewer.clickButton("Stop");
    await viewer.waitUntilDisplayed((status) => status.step === 0 && status.state === "ready");
    assert.equal(await viewer.getInput("seed").inputValue(), seed);
    assert.ok(await viewer.getInput("boids").isEnabled());
  }));

await test("a user's model is drawn, and its strings are never parsed as markup", () =>
  withViewer(
    sharedPage,
    [UNIFORM_MOTION, "--set", "speed=10"],
    { colorScheme: "dark" },
    async (viewer, page) => {
      const toPoint = (x, y) => viewer.toWindowPoint(x, y, 100);
      const points = [await toPoint(20, 12.5), await toPoint(20, 37.5), await toPoint(30, 37.5)];
      assert.deepEqual((await viewer.samplePixels(points)).colours, [BLUE, RED, BLACK]);
      await viewer.clickButton("Step");
      await viewer.clickButton("Light or dark");
      await viewer.waitUntilDisplayed(({ step }) => step === 1);
      assert.deepEqual((await viewer.samplePixels(points)).colours, [WHITE, WHITE, RED]);

      const [x, y] = points[2];
      await page.mouse.move(x, y);
      await page.mouse.down();
      await page.mouse.move(x + 100, y - 40);
      await page.mouse.up();
      const moved = [
        [x, y],
        [x + 100, y - 40],
        [x + 130, y - 40],
      ];
      assert.deepEqual((await viewer.samplePixels(moved)).colours, [WHITE, RED, WHITE]);
      await page.mouse.wheel(0, -400);
      await viewer.waitUntil(
        async () => `${(await viewer.samplePixels(moved)).colours}` === `${[WHITE, RED, RED]}`,
      );
      await page.mouse.click(x + 130, y - 40);
      await viewer.waitForText("#inspected", "agent 2");
      await viewer.waitForText("#details dd", "9223372036854775805");
      await viewer.clickButton("Close");
      await viewer.clickButton("Fit");
      const { saturatedCount } = await viewer.samplePixels();
      await viewer.clickButton("Zoom out");
      assert.ok(
        Math.abs((await viewer.samplePixels()).saturatedCount / saturatedCount - 1 / 1.5 ** 2) <
          0.05,
      );
      await viewer.clickButton("Zoom in");
      await viewer.getInput("Colour by").selectOption("y");
      await viewer.waitForText("#legend li", /^y\s0100$/);
      assert.ok(![RED, WHITE].includes((await viewer.samplePixels(points)).colours[2]));
      await viewer.getInput("Colour by").selectOption("");

      await page.getByText("Agents, story and messages").click();
      await viewer.clickButton("y");
      await viewer.waitForText("tbody tr:first-child td:first-child", "4");
      await viewer.clickButton("4");
      for (const selector of ["#help", "#details dd", "td", "#event-log li"])
        await viewer.waitForText(selector, MARKUP);
      await viewer.waitForText("#details dt", "<i>key</i>");
      await viewer.waitForText("#legend li", "<b>red</b>");
      await viewer.clickButton("Messages");
      await viewer.clickButton("Step");
      await viewer.waitForText("#event-log li", "1 → 2 value 9223372036854775806");
      await viewer.clickButton("Facilitator");
      await viewer.waitForText("#inspected", "Facilitator");

      await viewer.clickButton("Stop");
      await viewer.getInput("logging").uncheck();
      await viewer.getInput("choice").selectOption(MARKUP);
      await viewer.waitUntil(
        ({ parameters }) => parameters.logging === "false" && parameters.choice === MARKUP,
      );
      await viewer.enterValue("agents", "13");
      await viewer.waitForText(".setting p", `invalid ${MARKUP}`);
      await viewer.enterValue("agents", "6");
      await viewer.waitUntilDisplayed(({ agents }) => agents === 6);
      await viewer.getInput("agents").fill("six");
      await viewer.waitForText("#hint", MARKUP);
      await viewer.clickButton("Step");
      await viewer.waitUntilDisplayed(({ step }) => step === 1);
      await viewer.waitForText("#locked", "Stop");
      await viewer.waitForText(".setting p", "six");
      assert.equal(await viewer.getInput("agents").inputValue(), "6");
      await viewer.clickButton("Stop");
      await viewer.waitUntilDisplayed(({ state }) => state === "ready");
      assert.equal(
        await page.locator("[aria-invalid=true], #error:visible, img[src=x]").count(),
        0,
      );

      viewer.server.kill();
      await viewer.waitForText("#state", "Offline");
    },
  ));

await test("a warning is shown as text until the next run", async (context) => {
  const directory = mkdtempSync(join(tmpdir(), "agency-"));
  context.after(() => rmSync(directory, { recursive: true }));
  const config = join(directory, `${MARKUP}.json`);
  writeFileSync(config, JSON.stringify({ model: "boids", steps: 1, hash: "0".repeat(16) }));
  await withViewer(sharedPage, ["--config", config], {}, async (viewer, page) => {
    await viewer.clickButton("Start");
    await viewer.waitForText("#warnings li", MARKUP);
    await viewer.clickButton("Stop");
    await page.locator("#warnings").waitFor({ state: "hidden" });
  });
});

await test("the page works by keyboard, in a small window, through a tunnel", () =>
  withViewer(
    sharedPage,
    [UNIFORM_MOTION],
    { tunnel: true, viewport: { width: 360, height: 640 } },
    async (viewer, page) => {
      const pressKeys = async (...names) => {
        for (const name of names) await page.keyboard.press(name);
      };
      const focusWithTab = async (locator) => {
        for (
          let tabCount = 0;
          !(await locator.evaluate((element) => element === document.activeElement));
          tabCount++
        ) {
          assert.ok(tabCount < 30);
          await pressKeys("Tab");
        }
      };
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
      await pressKeys("Tab", "Enter");
      await viewer.waitForText("#state", "Running");
      await pressKeys("Enter");
      await viewer.waitForText("#state", "Suspended");
      await pressKeys("r");
      await viewer.waitForText("#state", "Ready");
      await pressKeys("s");
      await viewer.waitUntilDisplayed(({ step }) => step === 1);

      await focusWithTab(page.locator("#overlay"));
      await pressKeys("+", "0", "ArrowUp", "ArrowUp", "ArrowUp", "Enter");
      await viewer.waitForText("#inspected", "agent 4");
      await pressKeys("Escape", " ");
      await viewer.waitForText("#state", "Running");
      assert.ok(await page.locator("#inspector").isHidden());
      await focusWithTab(viewer.getInput("speed slider"));
      await pressKeys("ArrowRight");
      await viewer.waitUntil(({ parameters }) => parameters.speed === "2");
    },
  ));

await test("metrics named after the legend share a chart, and messages are drawn", () => {
  const parameters = ["people=8", "degree=4", "infected=1", "transmission=1", "recovery=1"];
  const args = ["epidemic", "--seed", 1, ...parameters.flatMap((value) => ["--set", value])];
  return withViewer(sharedPage, args, {}, async (viewer, page) => {
    const hasGreenPixel = (selector) =>
      [...document.querySelectorAll(selector)].some((canvas) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return data.some((red, i) => i % 4 === 0 && red < 60 && data[i + 1] > 170);
      });
    assert.equal(await page.evaluate(hasGreenPixel, "#overlay"), false);
    await viewer.clickButton("Step");
    await page.waitForFunction(hasGreenPixel, "#overlay");
    await page.waitForFunction(hasGreenPixel, ".multi-series canvas");
    await viewer.waitForText(".multi-series li", /^recovered1$/);
    assert.equal(await page.locator("figure:visible").count(), 2);
    await viewer.clickButton("Resume");
    await viewer.waitForText("#outcome", "The model has ended the run");
  });
});

for (const [index, { name }] of JSON.parse(runAgency("list", "--json")).models.entries()) {
  const colorScheme = index % 2 ? "light" : "dark";
  await test(`${name} is viewed and inspected`, () =>
    withViewer(
      sharedPage,
      [name, "--seed", 1, "--steps", 1],
      { colorScheme },
      async (viewer, page) => {
        await viewer.clickButton("Start");
        await viewer.waitUntilDisplayed(({ state }) => state === "finished");
        const { model } = await viewer.fetchJson("model");
        await page.locator("#overlay").press("Enter");
        await viewer.waitForText(
          "#inspected",
          new RegExp(`^(${model.kinds.map((kind) => kind.name).join("|")}) \\d+$`),
        );
        await viewer.waitForText("figure output", /\d/);
        assert.equal(await page.locator("figure output").count(), model.metrics.length + 1);
        const { saturatedCount } = await viewer.samplePixels(
          [],
          join(dirname(AGENCY), "screenshots", `${name}.png`),
        );
        assert.ok(saturatedCount > 200, `only ${saturatedCount} pixels are coloured`);
      },
    ));
}

await browser.close();

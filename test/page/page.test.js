// Drives the server's page in Chromium, which is found on PATH or named by CHROMIUM.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { build, recording, speechModel, startProxy, startServer } from "./servers.js";

/** @import { TestContext } from "node:test" */
/** @import { BrowserContextOptions, Page } from "playwright-core" */

const executablePath = process.env.CHROMIUM ?? process.env.PATH?.split(delimiter).map((place) => join(place, "chromium")).find(existsSync);
assert(executablePath, "install chromium, or set CHROMIUM");

const folder = mkdtempSync(join(tmpdir(), "gorgoseq-page-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const commandLine = build(folder);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const server = await startServer(commandLine);
const proxy = await startProxy(server.url);
after(async () => {
	server.stop();
	proxy.stop();
	await browser.close();
});

const markup = `<img src="x" onerror="document.title = 'ran'"><b>bold</b>`;

/**
 * Opens the page. The test fails if a script throws, the policy is broken, or a request goes outside `url`.
 * @param {TestContext} t
 * @param {string} url
 * @param {BrowserContextOptions} [options]
 */
async function open(t, url, options) {
	const page = await browser.newPage(options);
	page.setDefaultTimeout(20_000);
	/** @type {string[]} */
	const faults = [];
	page.on("pageerror", (error) => faults.push(error.message));
	page.on("console", (message) => /Content.Security.Policy|Trusted/.test(message.text()) && faults.push(message.text()));
	page.on("request", (request) => request.url().startsWith(url) || faults.push(`a request for ${request.url()}`));
	t.after(async () => {
		await page.close();
		assert.deepEqual(faults, []);
	});
	await page.goto(url);
	await page.locator("#output[aria-busy=false]").waitFor();
	return page;
}

/**
 * @param {Page} page
 * @param {string} name
 */
const button = (page, name) => page.getByRole("button", { name, exact: true });

/**
 * Waits until a live region has some text.
 * @param {Page} page
 * @param {"status" | "alert"} role
 * @param {string | RegExp} hasText
 */
const says = (page, role, hasText) => page.getByRole(role).filter({ hasText }).waitFor();

/** @param {Page} page */
const outputOf = (page) => page.locator("#output").textContent();

/**
 * @param {Page} page
 * @param {string} text
 */
async function submit(page, text) {
	await page.getByLabel("Source", { exact: true }).fill(text);
	await button(page, "Translate").click();
}

/**
 * @param {Page} page
 * @param {string} text
 */
async function translate(page, text) {
	await submit(page, text);
	await says(page, "status", "Done");
}

/**
 * Asks the server itself, as the page does by default.
 * @param {string} inputs
 * @returns {Promise<import("../../serve/page/api.js").Result>}
 */
async function reversed(inputs) {
	const response = await fetch(server.url, { method: "POST", body: JSON.stringify({ inputs, parameters: { beam: 5, nbest: 5 } }) });
	return (await response.json())[0];
}

/**
 * Submits a text, and returns the response for the test to write.
 * @param {Page} page one from the proxy
 */
async function intercept(page) {
	const [response] = await Promise.all([proxy.nextPost(), submit(page, "cab")]);
	return response.setHeader("Content-Type", "text/event-stream");
}

const event = (/** @type {object} */ data) => `data: ${JSON.stringify(data)}\n\n`;
const piece = (/** @type {string} */ text) => event({ token: { text }, generated_text: null });

/**
 * @param {Page} page
 * @param {Record<string, string>} files
 */
async function drop(page, files) {
	const dataTransfer = await page.evaluateHandle((files) => {
		const transfer = new DataTransfer();
		for (const [name, content] of Object.entries(files)) transfer.items.add(new File([content], name));
		return transfer;
	}, files);
	await page.dispatchEvent("#source", "drop", { dataTransfer });
}

test("a translation has its alternatives, confidence and attention", async (t) => {
	const page = await open(t, server.url);
	const { hypotheses, source_tokens } = await reversed("abcd");
	await translate(page, "abcd");
	assert.deepEqual(await page.locator(".alternative .words").allTextContents(), hypotheses.map((h) => h.text));

	for (const rank of [0, 1]) {
		const { text, tokens, confidence = NaN, alignment } = hypotheses[rank];
		await page.getByRole("radio").nth(rank).check();
		assert.equal(await outputOf(page), text);
		assert.equal(await page.locator("#confidence").innerText(), `Confidence ${Math.round(100 * confidence)}%`);

		const picture = page.getByRole("img", { name: `The attention of ${tokens.length} written tokens` });
		assert.deepEqual(await picture.locator(".columns div").allTextContents(), source_tokens);
		assert.deepEqual(await picture.locator(".rows div").allTextContents(), tokens);
		const pixels = await picture.locator("canvas").evaluate((/** @type {HTMLCanvasElement} */ canvas) =>
			[...canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? []]);
		const largest = Math.max(...alignment.flat());
		assert.deepEqual(pixels.filter((_, i) => i % 4 === 3), alignment.flat().map((weight) => Math.round((255 * weight) / largest)));
		assert.deepEqual(
			await page.locator("#attention-rows bdi:first-child").allTextContents(),
			alignment.map((weights) => source_tokens[weights.indexOf(Math.max(...weights))]));
	}

	await page.getByRole("combobox", { name: "Alternatives" }).selectOption("None");
	await translate(page, "abcd");
	assert.equal(await page.getByRole("radio").count(), 0);
});

test("each model offers its own languages and fields", async (t) => {
	const page = await open(t, server.url);
	const [model, to] = [page.getByLabel("Model", { exact: true }), page.getByLabel("To", { exact: true })];
	assert.deepEqual(await model.locator("option").allTextContents(), ["reverser", "t5", "inflector"]);
	assert(await to.isHidden() && await page.getByLabel("Features").isHidden());

	await model.selectOption("t5");
	assert.deepEqual(await to.locator("option").allTextContents(), ["German", "French"]);
	await to.selectOption("French");
	const [request] = await Promise.all([page.waitForRequest(server.url), translate(page, "the dog")]);
	assert.equal(request.postDataJSON().parameters.tgt_lang, "fr");
	assert.equal(await page.locator("#source").getAttribute("lang"), "en");
	assert.equal(await page.locator("#output").getAttribute("lang"), "fr");
	assert(await page.locator("#confidence").isHidden());

	await model.selectOption("inflector");
	await page.getByLabel("Features").fill("PL");
	await translate(page, "cab");
	assert.match(await page.locator("#map-columns").innerText(), /PL/);
});

test("text shows as it arrives, however the network cuts it", async (t) => {
	const page = await open(t, proxy.url);
	// The server's own pieces depend on its timing, and may be just one.
	const stream = Buffer.from(piece("C B") + piece(" É"));
	const insideACharacter = stream.indexOf("É") + 1;

	const response = await intercept(page);
	response.write(stream.subarray(0, insideACharacter));
	await page.locator("#output[aria-busy=true]", { hasText: "C B" }).waitFor();
	await says(page, "status", "Translating");
	response.write(stream.subarray(insideACharacter));
	await page.locator("#output[aria-busy=true]", { hasText: "C B É" }).waitFor();
	response.end(event({ result: await reversed("ébc") }));
	await says(page, "status", "Done");
	assert.equal(await outputOf(page), "C B É");
});

test("stopping, or translating again, ends the request", async (t) => {
	const page = await open(t, proxy.url);
	for (const [end, status, text] of /** @type {const} */ ([
		[() => button(page, "Stop").click(), "Stopped", "so far"],
		[() => page.keyboard.press("Escape"), "Stopped", "so far"],
		[() => submit(page, "dcd"), "Done", "D C D"],
	])) {
		const response = await intercept(page);
		response.write(piece("so far"));
		await page.getByText("so far").waitFor();
		await Promise.all([once(response, "close"), end()]);
		await says(page, "status", status);
		assert.equal(await outputOf(page), text);
		assert(await page.locator("#problem").isHidden() && await button(page, "Stop").isHidden());
	}
});

test("a dropped or chosen file is translated, under a prefix too", async (t) => {
	const page = await open(t, proxy.url);
	const [model, times] = [page.getByLabel("Model", { exact: true }), "1\n00:00:01,000 --> 00:00:02,000\n"];
	await model.selectOption("t5");
	await drop(page, { "film.srt": `${times}the dog runs\n` });
	const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Download" }).click()]);
	assert.equal(download.suggestedFilename(), "film.de.srt");
	const saved = readFileSync(await download.path(), "utf8");
	assert(saved.startsWith(times) && !saved.includes("the dog runs"), saved);
	assert.equal(await outputOf(page), saved);

	await model.selectOption("reverser");
	const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Choose a file").press("Enter")]);
	await chooser.setFiles({ name: "words.txt", mimeType: "text/plain", buffer: Buffer.from("dcd\n\ndcd\n") });
	await says(page, "status", "words.translated.txt");
	assert.equal(await outputOf(page), "D C D\n\nD C D\n");

	await drop(page, { "report.pdf": "%PDF" });
	await says(page, "alert", "report.pdf is not a text, HTML");
	await drop(page, { "a.txt": "a", "b.txt": "b" });
	await says(page, "alert", "one file at a time");
});

test("a server with only a speech model transcribes a file, and offers its subtitles", async (t) => {
	const own = await startServer([...commandLine.slice(0, 4), ...speechModel, "--max-upload", "100000"]);
	t.after(own.stop);
	const page = await open(t, own.url);
	assert(await page.locator("#source").isHidden() && await page.locator("#hypotheses").isHidden());
	await page.getByLabel("Spoken language").selectOption("de");
	await page.getByLabel("Write").selectOption("In English");
	const choose = (/** @type {Buffer} */ buffer) => page.locator("#file").setInputFiles({ name: "talk.wav", mimeType: "audio/wav", buffer });
	await choose(recording(9000));
	const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Download SRT" }).click()]);
	assert.equal(download.suggestedFilename(), "talk.srt");

	const direct = async (/** @type {string} */ format) => {
		const body = new FormData();
		for (const [name, value] of Object.entries({ file: new Blob([recording(9000)]), language: "de", response_format: format })) body.set(name, value);
		return (await fetch(`${own.url}v1/audio/translations`, { method: "POST", body })).text();
	};
	assert.equal(readFileSync(await download.path(), "utf8"), await direct("srt"));
	assert.equal(`${await outputOf(page)}\n`, await direct("text"));

	await choose(recording(0));
	await says(page, "status", "No speech was found in talk.wav");
	await choose(Buffer.from("no sound at all"));
	await says(page, "alert", "not WAV, FLAC");
	await choose(Buffer.alloc(8 << 20));
	await says(page, "alert", "too long for this server");
});

test("a file chooses the kind of model that it needs", async (t) => {
	const own = await startServer([...commandLine, ...speechModel]);
	t.after(own.stop);
	const page = await open(t, own.url);
	await page.locator("#file").setInputFiles({ name: "talk.wav", mimeType: "", buffer: recording(9000) });
	await says(page, "status", "talk.wav: Done");
	assert.equal(await page.locator("#model").inputValue(), "ear");
	await drop(page, { "words.txt": "dcd" });
	await says(page, "status", "words.translated.txt");
	assert(await outputOf(page) === "D C D" && await page.locator("#source").isVisible());
});

test("the keyboard alone reaches everything", async (t) => {
	const page = await open(t, server.url, { permissions: ["clipboard-read", "clipboard-write"] });
	const { keyboard } = page;
	const tabTo = async (/** @type {string} */ selector) => {
		for (let presses = 0; await page.locator(`${selector}:focus`).count() === 0; presses++) {
			assert(presses < 5, `Tab does not reach ${selector}`);
			await keyboard.press("Tab");
		}
	};
	await tabTo("#model");
	await tabTo("#source");
	await keyboard.type("abcd");
	await keyboard.press("Control+Enter");
	await says(page, "status", "Done");
	const { hypotheses } = await reversed("abcd");

	await tabTo("#copy");
	await keyboard.press("Enter");
	await says(page, "status", "Copied");
	assert.equal(await page.evaluate(() => navigator.clipboard.readText()), hypotheses[0].text);
	await tabTo("[type=radio]");
	await keyboard.press("ArrowDown");
	assert.equal(await outputOf(page), hypotheses[1].text);
	await tabTo("#map");
	await tabTo("summary");
	await keyboard.press("Enter");
	assert(await page.getByRole("table").isVisible());
});

test("nothing scrolls sideways on a phone", async (t) => {
	const page = await open(t, server.url, { viewport: { width: 360, height: 640 }, isMobile: true, hasTouch: true, colorScheme: "dark" });
	const width = () => page.evaluate(() => document.documentElement.scrollWidth);
	await translate(page, "abcd".repeat(30));
	await page.getByText("The same as a table").tap();
	assert.equal(await width(), 360);
	await page.getByLabel("Model", { exact: true }).selectOption("t5");
	await drop(page, { [`${"long".repeat(40)}.pdf`]: "" });
	await says(page, "alert", "long");
	assert.equal(await width(), 360);
});

test("a long text goes without its attention", async (t) => {
	const page = await open(t, server.url);
	await page.getByLabel("Model", { exact: true }).selectOption("t5");
	const [request] = await Promise.all([page.waitForRequest(server.url), translate(page, "The dog runs. ".repeat(50))]);
	assert.equal(request.postDataJSON().parameters.alignments, false);
	assert(await page.getByText("Attention is drawn for texts of up to").isVisible());
});

test("errors are put into words", async (t) => {
	const page = await open(t, proxy.url);
	await submit(page, " ");
	await says(page, "status", "Type a text first");
	await submit(page, "abcd".repeat(500));
	await says(page, "alert", /tokens/);
	await drop(page, { "large.txt": "a\n".repeat(530_000) });
	await says(page, "alert", "too long for this server");

	(await intercept(page)).writeHead(502).end("<h1>Bad Gateway</h1>");
	await says(page, "alert", "The server could not answer (status 502).");
	(await intercept(page)).end(piece("so far") + event({ error: "the request ran out of time" }));
	await says(page, "alert", "The translation failed: the request ran out of time.");
	for (const end of /** @type {const} */ (["end", "destroy"])) {
		const response = await intercept(page);
		response.write(piece(end));
		await page.locator("#output", { hasText: end }).waitFor();
		response[end]();
		await says(page, "alert", "broke off");
		await says(page, "status", "Incomplete");
	}

	(await intercept(page)).writeHead(429).end(`{"error": "busy"}`);
	await says(page, "alert", "The server is busy");
	await button(page, "Try again").click();
	await says(page, "status", "Done");
	assert(await page.locator("#problem").isHidden());
});

test("a key is asked for and sent, and a server that has gone is named", async (t) => {
	const guarded = await startServer(commandLine, "sesame");
	t.after(guarded.stop);
	const page = await open(t, guarded.url);
	await says(page, "alert", "needs an API key");
	for (const key of ["wrong", "ключ", "sesame"]) {
		await page.keyboard.insertText(key); // the field has the focus
		await page.keyboard.press("Enter");
		await page.locator("#output[aria-busy=false]").waitFor();
		if (key !== "sesame") await says(page, "alert", "did not accept that API key");
	}
	assert(await page.getByLabel("API key").isHidden());
	await translate(page, "dcd");
	await drop(page, { "word.txt": "dcd" });
	await says(page, "status", "word.translated.txt");
	assert.equal(await outputOf(page), "D C D");

	guarded.stop();
	await submit(page, "dcd");
	await says(page, "alert", "cannot be reached");
});

test("markup stays text wherever it is shown", async (t) => {
	const page = await open(t, proxy.url);
	const wantText = async (/** @type {string[]} */ ...selectors) => {
		for (const selector of selectors) assert((await page.locator(selector).textContent())?.includes(markup), selector);
		assert.equal(await page.locator("main img, main b").count(), 0);
		assert.equal(await page.title(), "gorgoseq");
	};
	const hypothesis = { text: markup, tokens: [markup], score: -1, alignment: [[1]] };
	const result = { source_tokens: [markup], unknown: [markup], hypotheses: [hypothesis, { ...hypothesis, text: `a ${markup}` }] };
	(await intercept(page)).end(piece(markup) + event({ token: { text: "" }, result }));
	await says(page, "status", "Done");
	await wantText("#output", "#notes", "#alternatives-list", "#map-columns", "#map-rows", "#attention-rows");

	(await intercept(page)).writeHead(400).end(JSON.stringify({ error: markup }));
	await says(page, "alert", "refused");
	await wantText("#problem");

	await page.getByLabel("Model", { exact: true }).selectOption("t5");
	await drop(page, { "<b>page.html": `<p translate="no">${markup}</p>` });
	await says(page, "status", "<b>page.de.html");
	await wantText("#output");
});

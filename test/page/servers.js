// The servers that the page is tested against: the real one, and a proxy that can play its faults.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));

/**
 * Builds the command and three tiny models in a folder. It returns the command line that serves them.
 *
 *   reverser   spells a word of a, b, c, d and é backwards, and is calibrated
 *   t5         has random weights and two pairs of languages
 *   inflector  reads features
 *
 * @param {string} folder
 */
export function build(folder) {
	const command = join(folder, "gorgoseq");
	execFileSync("go", ["build", "-o", command, "./cmd/gorgoseq"], { cwd: root });
	const run = (/** @type {string} */ line) => execFileSync(command, line.split(" "), { cwd: folder, stdio: "pipe" });

	cpSync(join(root, "translate/testdata/format2.safetensors"), join(folder, "reverser.safetensors"));

	for (const part of ["pretrained", "text/tokenizers"]) cpSync(join(root, part, "testdata/t5"), join(folder, "t5"), { recursive: true });
	const config = JSON.parse(readFileSync(join(folder, "t5/config.json"), "utf8"));
	config.task_specific_params = {
		translation_en_to_de: { prefix: "translate English to German: " },
		translation_en_to_fr: { prefix: "translate English to French: " },
	};
	writeFileSync(join(folder, "t5/config.json"), JSON.stringify(config));
	run("import ./t5 --out t5.safetensors");

	writeFileSync(join(folder, "forms.tsv"), "source\ttarget\tfeatures\ncab\tcabs\tPL\ncab\tcab\tSG\nbad\tbads\tPL\n");
	run("train --preset chars --train forms.tsv --model inflector.safetensors --units 4 --embedding 2 --layers 1 --epochs 1 --hold-out 0");

	const models = ["reverser", "t5", "inflector"].flatMap((name) => ["--model", `${name}=${join(folder, name)}.safetensors`]);
	return [command, "serve", "--listen", "127.0.0.1:0", ...models];
}

/** The flags that serve a Whisper with random weights. */
export const speechModel = ["--model", `ear=${join(root, "pretrained/testdata/stored/whisper.safetensors")}`];

/**
 * Makes a WAV file of three seconds, with bursts that pass for speech.
 * @param {number} loudness
 */
export function recording(loudness) {
	const samples = Int16Array.from({ length: 48_000 }, (_, i) => loudness * (Math.floor(i / 3200) % 2) * Math.sin(i / 5));
	const header = Buffer.from("RIFF....WAVEfmt ....................data....");
	const mono = 0x10001, sixteenBits = 0x100002;
	const fields = { 4: 36 + samples.byteLength, 16: 16, 20: mono, 24: 16_000, 28: 32_000, 32: sixteenBits, 40: samples.byteLength };
	for (const [offset, value] of Object.entries(fields)) header.writeUInt32LE(value, Number(offset));
	return Buffer.concat([header, Buffer.from(samples.buffer)]);
}

/**
 * @param {string[]} commandLine
 * @param {string} [key]
 */
export async function startServer([command, ...flags], key) {
	const server = spawn(command, flags, { env: { ...process.env, GORGOSEQ_API_KEY: key }, stdio: ["ignore", "pipe", "inherit"] });
	for await (const line of createInterface(server.stdout)) {
		return { url: `${line.replace("listening on ", "")}/`, stop: () => server.kill("SIGKILL") };
	}
	throw new Error("the server did not start");
}

/**
 * Mounts a server under a prefix. After `nextPost`, the test itself answers one request.
 * @param {string} target
 */
export async function startProxy(target) {
	const prefix = "/tools/mt/";
	/** @type {((response: http.ServerResponse) => void)[]} */
	const waiting = [];
	const proxy = http.createServer((request, response) => {
		const { url = "", method, headers } = request;
		if (!url.startsWith(prefix)) {
			response.writeHead(404).end();
		} else if (method === "POST" && waiting.length > 0) {
			request.resume().on("end", () => waiting.shift()?.(response));
		} else {
			request.pipe(http.request(target + url.slice(prefix.length), { method, headers }, (answer) => {
				answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
			}).on("error", () => response.destroy()));
		}
	});
	await once(proxy.listen(0, "127.0.0.1"), "listening");
	const { port } = /** @type {import("node:net").AddressInfo} */ (proxy.address());
	return {
		url: `http://127.0.0.1:${port}${prefix}`,
		/** @returns {Promise<http.ServerResponse>} */
		nextPost: () => new Promise((resolve) => waiting.push(resolve)),
		stop: () => proxy.close().closeAllConnections(),
	};
}

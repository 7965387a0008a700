"""Drives `gorgoseq serve` with the real clients of its three protocols.

    pip install -r test/clients/requirements.txt
    export GORGOSEQ=./gorgoseq T5_SMALL=t5-small.safetensors WHISPER_TINY=whisper-tiny.safetensors
    python3 test/clients/test_clients.py

The recording is from Debian's package asterisk-core-sounds-en-wav.
"""

import json
import os
import subprocess
import unittest
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any, ClassVar

import openai
from huggingface_hub import InferenceClient
from huggingface_hub.errors import BadRequestError, HfHubHTTPError
from libretranslatepy import LibreTranslateAPI

KEY = "a-key-for-this-test"
ENGLISH = "The house is wonderful. I like the garden."
GERMAN = "Das Haus ist wunderbar. Ich mag den Garten."
PROMPT = "translate English to German: " + ENGLISH
RECORDING = Path("/usr/share/asterisk/sounds/en/agent-alreadyon.wav")
SPOKEN = r"^That agent is already logged on. Please enter your agent number,? followed by the pound key.$"

url = ""


def setUpModule() -> None:
    global url
    os.environ["no_proxy"] = "127.0.0.1"
    model = os.environ["T5_SMALL"]
    command = [os.environ["GORGOSEQ"], "serve", "--listen", "127.0.0.1:0"]
    command += ["--model", f"whisper={os.environ['WHISPER_TINY']}", "--max-upload", "1000000", "--max-sound", "20s"]
    command += ["--model", f"t5={model}", "--model", f"french={model}", "--languages", "french=en:fr"]
    process = subprocess.Popen(command, env=os.environ | {"GORGOSEQ_API_KEY": KEY}, stdout=subprocess.PIPE, text=True)
    server = unittest.enterModuleContext(process)
    unittest.addModuleCleanup(server.terminate)
    assert server.stdout
    line = server.stdout.readline()
    assert line.startswith("listening on http://127.0.0.1:"), "the server did not start"
    url = line.split()[-1]


class HuggingFace(unittest.TestCase):
    def setUp(self) -> None:
        self.client = InferenceClient(url, api_key=KEY)

    def test_translation(self) -> None:
        search = {"num_beams": 2, "num_return_sequences": 2, "no_repeat_ngram_size": 3, "do_sample": False}
        answer = self.client.translation(ENGLISH, src_lang="en", tgt_lang="de", generate_parameters=search)
        self.assertEqual(answer.translation_text, GERMAN)
        self.assertEqual(len(answer["hypotheses"]), 2)

    def test_a_model_is_chosen_by_its_address(self) -> None:
        client = InferenceClient(url + "/models/french", api_key=KEY)
        self.assertIn("maison", client.translation(ENGLISH, src_lang="eng_Latn", tgt_lang="fra_Latn").translation_text)
        with self.assertRaisesRegex(BadRequestError, "the pairs are en:fr"):
            client.translation(ENGLISH, src_lang="en", tgt_lang="de")

    def test_summarization(self) -> None:
        text = "summarize: The tower is 324 metres tall. It is the tallest structure in Paris, and was built in 1889."
        answer = self.client.summarization(
            text, truncation="longest_first", clean_up_tokenization_spaces=True, generate_parameters={"num_beams": 1}
        )
        self.assertIn("tower", answer.summary_text)

    def test_text_generation(self) -> None:
        self.assertEqual(self.client.text_generation(PROMPT, temperature=0, top_p=0.5), GERMAN)
        self.assertEqual(self.client.text_generation(PROMPT, stop=["."]), "Das Haus ist wunderbar.")
        answer = self.client.text_generation("summarize: " + ENGLISH, details=True, max_new_tokens=2)
        self.assertEqual((answer.details.finish_reason, len(answer.details.tokens)), ("length", 2))

    def test_streams(self) -> None:
        pieces = list(self.client.text_generation(PROMPT, stream=True))
        self.assertGreater(len(pieces), 1)
        self.assertEqual("".join(pieces), GERMAN)
        options = {"details": True, "do_sample": True, "seed": 7, "max_new_tokens": 20}
        whole = self.client.text_generation("summarize: " + ENGLISH, **options)
        events = list(self.client.text_generation("summarize: " + ENGLISH, stream=True, **options))
        self.assertEqual("".join(event.token.text for event in events), whole.generated_text)
        self.assertEqual((events[-1].generated_text, events[-1].details.seed), (whole.generated_text, 7))

    def test_refusals(self) -> None:
        with self.assertRaisesRegex(BadRequestError, "repetition_penalty"):
            self.client.text_generation(PROMPT, repetition_penalty=1.3)
        with self.assertRaisesRegex(HfHubHTTPError, "401"):
            InferenceClient(url, api_key="wrong").translation(PROMPT)


class OpenAI(unittest.TestCase):
    chat: ClassVar[dict[str, Any]] = {
        "model": "t5",
        "messages": [{"role": "system", "content": "You translate."}, {"role": "user", "content": PROMPT}],
    }

    def setUp(self) -> None:
        # The strict client checks each answer against the protocol's schema.
        client = openai.OpenAI(base_url=url + "/v1", api_key=KEY, max_retries=0, _strict_response_validation=True)
        self.client = self.enterContext(client)

    def test_models(self) -> None:
        self.assertEqual([model.id for model in self.client.models.list()], ["whisper", "t5", "french"])
        self.assertEqual(self.client.models.retrieve("french").id, "french")

    def test_chat(self) -> None:
        answer = self.client.chat.completions.create(**self.chat, temperature=0, n=2, max_completion_tokens=4096)
        self.assertEqual((answer.choices[0].message.content, answer.choices[0].finish_reason), (GERMAN, "stop"))
        self.assertNotEqual(answer.choices[1].message.content, GERMAN)
        self.assertEqual(answer.usage.total_tokens, answer.usage.prompt_tokens + answer.usage.completion_tokens)

    def test_languages_and_parts(self) -> None:
        answer = self.client.chat.completions.create(
            model="t5",
            messages=[{"role": "user", "content": [{"type": "text", "text": ENGLISH}]}],
            extra_body={"tgt_lang": "de"},
        )
        self.assertEqual(answer.choices[0].message.content, GERMAN)

    def test_streamed_chat(self) -> None:
        with self.client.chat.completions.stream(**self.chat, stream_options={"include_usage": True}) as stream:
            answer = stream.get_final_completion()
        self.assertEqual((answer.choices[0].message.role, answer.choices[0].message.content), ("assistant", GERMAN))
        self.assertGreater(answer.usage.completion_tokens, 0)

    def test_completions(self) -> None:
        answer = self.client.completions.create(model="t5", prompt=[PROMPT, PROMPT], stop=".")
        self.assertEqual([choice.text for choice in answer.choices], ["Das Haus ist wunderbar"] * 2)
        answer = self.client.completions.create(model="t5", prompt="summarize: " + ENGLISH, max_tokens=2)
        self.assertEqual(answer.choices[0].finish_reason, "length")
        # That schema has no null finish_reason, which OpenAI's own chunks have too.
        with openai.OpenAI(base_url=url + "/v1", api_key=KEY) as usual:
            chunks = usual.completions.create(model="t5", prompt=PROMPT, stream=True)
            self.assertEqual("".join(chunk.choices[0].text for chunk in chunks), GERMAN)

    def test_refusals(self) -> None:
        with self.assertRaisesRegex(openai.BadRequestError, "presence_penalty"):
            self.client.chat.completions.create(**self.chat, presence_penalty=1)
        with self.assertRaisesRegex(openai.NotFoundError, "the models are whisper, t5, french"):
            self.client.completions.create(model="other", prompt=PROMPT)
        with self.assertRaises(openai.AuthenticationError):
            self.client.with_options(api_key="wrong").models.list()


class OpenAIAudio(unittest.TestCase):
    def setUp(self) -> None:
        client = openai.OpenAI(base_url=url + "/v1", api_key=KEY, max_retries=0, _strict_response_validation=True)
        self.audio = self.enterContext(client).audio
        self.transcribe = self.audio.transcriptions.create

    def test_transcription(self) -> None:
        answer = self.transcribe(model="whisper-1", file=RECORDING)
        self.assertRegex(answer.text, SPOKEN)
        self.assertEqual(answer.usage.seconds, 6)

    def test_text_and_subtitles(self) -> None:
        for kind, start in [("text", ""), ("srt", r"1\n00:00:00,\d+ --> .*\n"), ("vtt", r"WEBVTT\n\n.* --> .*\n")]:
            answer = self.transcribe(model="whisper", file=RECORDING, response_format=kind, language="en")
            self.assertRegex(answer, f"^{start}That agent")

    def test_times(self) -> None:
        answer = self.transcribe(
            model="whisper-1",
            file=RECORDING,
            response_format="verbose_json",
            timestamp_granularities=["word", "segment"],
            prompt="Agents log on.",
            temperature=0,
        )
        self.assertEqual(answer.language, "english")
        self.assertEqual("".join(segment.text for segment in answer.segments).strip(), answer.text)
        self.assertEqual([word.word for word in answer.words], answer.text.split())
        self.assertAlmostEqual(answer.words[-1].end, answer.duration, delta=0.7)

    def test_stream(self) -> None:
        *deltas, done = self.transcribe(model="gpt-transcribe", file=RECORDING, stream=True, languages=["en"])
        self.assertEqual(("".join(event.delta for event in deltas), done.type), (done.text, "transcript.text.done"))
        self.assertRegex(done.text, SPOKEN)

    def test_translation(self) -> None:
        answer = self.audio.translations.create(model="whisper-1", file=RECORDING, response_format="verbose_json")
        self.assertIn("agent", answer.segments[0].text)

    def test_refusals(self) -> None:
        with self.assertRaisesRegex(openai.BadRequestError, "cannot hear"):
            self.transcribe(model="t5", file=RECORDING)
        with self.assertRaisesRegex(openai.BadRequestError, "not WAV"):
            self.transcribe(model="whisper-1", file=("notes.wav", b"only some text"))
        for copies, message in [(5, "longer than 20s"), (300, "more than 1000000 bytes")]:
            with self.assertRaisesRegex(openai.APIStatusError, f"413.*{message}"):
                self.transcribe(model="whisper-1", file=("long.wav", RECORDING.read_bytes() * copies))


class LibreTranslate(unittest.TestCase):
    def setUp(self) -> None:
        self.client = LibreTranslateAPI(url, KEY)

    def post(self, path: str, kind: str, body: str) -> Any:
        """Sends what the client has no method for."""
        with urllib.request.urlopen(urllib.request.Request(url + path, body.encode(), {"Content-Type": kind})) as r:
            return json.load(r)

    def test_translate(self) -> None:
        self.assertEqual(self.client.translate(ENGLISH, "en", "de"), GERMAN)
        self.assertIn("maison", self.client.translate(ENGLISH, "auto", "fr"))

    def test_languages(self) -> None:
        english = self.client.languages()[0]
        self.assertEqual((english["name"], sorted(english["targets"])), ("English", ["de", "fr", "ro"]))

    def test_html(self) -> None:
        q = "<p>The <b>house</b> is wonderful.</p>"
        request = {"q": [q], "source": "en", "target": "de", "format": "html", "api_key": KEY}
        answer = self.post("/translate", "application/json", json.dumps(request))
        self.assertEqual(answer, {"translatedText": ["<p>Das <b>Haus</b> ist wunderbar.</p>"]})

    def test_file(self) -> None:
        fields = {'"source"': "en", '"target"': "de", '"api_key"': KEY, '"file"; filename="a.md"': f"# {ENGLISH}\n"}
        parts = [f"--x\r\nContent-Disposition: form-data; name={name}\r\n\r\n{v}\r\n" for name, v in fields.items()]
        answer = self.post("/translate_file", "multipart/form-data; boundary=x", "".join(parts) + "--x--\r\n")
        with urllib.request.urlopen(answer["translatedFileUrl"]) as download:
            self.assertEqual(download.read().decode(), f"# {GERMAN}\n")

    def test_refusals(self) -> None:
        for client, target, status in [(self.client, "ja", 400), (LibreTranslateAPI(url, "wrong"), "de", 403)]:
            with self.assertRaises(urllib.error.HTTPError) as caught:
                client.translate(ENGLISH, "en", target)
            with caught.exception as error:
                self.assertEqual(error.code, status)


if __name__ == "__main__":
    unittest.main(warnings="ignore")  # OpenAI's client calls /v1/completions deprecated

"""A batching loop round CTranslate2, behind the requests of gorgoseq serve: {"inputs": "a sentence"}."""

import argparse
import json
import os
import queue
import threading
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import ctranslate2

from pretrained_peer import PRODUCTS, tokenizer

Job = tuple[list[str], Future[list[str]]]


def keep_batching(translator: ctranslate2.Translator, jobs: queue.SimpleQueue[Job], args: argparse.Namespace) -> None:
    """Waits for one sentence, and translates it with all that have arrived meanwhile."""
    while True:
        batch = [jobs.get()]
        try:
            while len(batch) < args.batch:
                batch.append(jobs.get_nowait())
        except queue.Empty:
            pass
        sources = [source for source, _ in batch]
        results = translator.translate_batch(sources, beam_size=args.beam, max_decoding_length=args.max_length)
        for (_, answer), result in zip(batch, results):
            answer.set_result(result.hypotheses[0])


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True, help="a converted model, with its tokeniser")
    for name in ("--beam", "--max-length", "--threads", "--batch", "--workers"):
        parser.add_argument(name, type=int, required=True)
    parser.add_argument("--products", choices=PRODUCTS, required=True)
    args = parser.parse_args()

    os.environ.update(PRODUCTS[args.products])
    encode, decode = tokenizer(args.model)
    threads = {"inter_threads": args.workers, "intra_threads": args.threads // args.workers}
    translator = ctranslate2.Translator(str(args.model), **threads)
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    for _ in range(args.workers):
        threading.Thread(target=keep_batching, args=(translator, jobs, args), daemon=True).start()

    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            source = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"]
            answer: Future[list[str]] = Future()
            jobs.put((encode(source), answer))
            body = json.dumps([{"translation_text": decode(answer.result())}]).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Logs nothing, as gorgoseq does."""

    with Server(("127.0.0.1", 0), Handler) as server:
        print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()

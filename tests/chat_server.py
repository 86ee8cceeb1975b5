"""A mock of an OpenAI-compatible server, on this machine."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

KEY = "sk-made-up/for-this-test-0123456789"


def completion(text, finish_reason="stop", **message):
    return 200, {"choices": [{"message": {"content": text, **message}, "finish_reason": finish_reason}]}


def echo(question):
    return completion(f" about {question}\n")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**body, "headers": str(self.headers)})
        status, reply = self.server.reply(body["messages"][-1]["content"])
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(reply, str) else "application/json")
        for header in self.server.headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply).replace("/", "\\/")).encode())

    def log_message(self, *_):
        pass


@contextmanager
def chat_server(monkeypatch):
    """It keeps its `requests`, and answers each with `reply(last message)` and `headers`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("NLGBENCH_API_KEY", KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.socket.listen(32)
        mock.requests, mock.reply, mock.headers = [], echo, {"Retry-After-Ms": "1"}
        mock.url = f"http://127.0.0.1:{mock.server_port}/v1"
        Thread(target=mock.serve_forever, args=(0.01,)).start()
        try:
            yield mock
        finally:
            mock.shutdown()

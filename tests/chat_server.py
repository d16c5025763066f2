"""A chat-completions server on the loopback interface that can misbehave in every way we know of.

A behaviour is a function of the request handler. Each request takes the next one in `script`, and then `usually`.
"""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def sends(status, body=b"", headers=None):
    def behave(handler):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        handler.send_response(status)
        for name, value in ({"Content-Length": len(content)} | (headers or {})).items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(content)

    return behave


def says(content, finish="stop", refusal=None):
    message = {"content": json.dumps(content) if isinstance(content, dict) else content, "refusal": refusal}
    return sends(200, {"choices": [{"message": message, "finish_reason": finish}], "usage": {"total_tokens": 7}})


def complains(status, message="", headers=None, **more):
    return sends(status, {"error": {"message": message, **more}}, headers)


def analysis(**fields):
    return {"how": "Read it aloud.", "why": "Sounds survive.", "meaning": "A greeting.", "clues": "none"} | fields


def comment_in(request):
    return json.loads(request["messages"][-1]["content"].removeprefix("Comment: "))


def mirrors(handler):
    """An answer that shows which text it belongs to."""
    says(analysis(meaning=comment_in(handler.asked)[::-1]))(handler)


def mirrored(text):
    return f"Meaning: {text[::-1]} Clues: none"


def thinks(handler):
    """As a thinking model on Ollama does when its tokens run out."""
    message = {"role": "assistant", "content": "", "reasoning": "Okay, the user wants"}
    sends(200, {"choices": [{"message": message, "finish_reason": "length"}], "usage": {"total_tokens": 7}})(handler)


def hangs(handler):
    handler.server.hanging.set()
    handler.server.closing.wait()


def drops(handler):
    pass


def drips(start):
    def behave(handler):
        handler.wfile.write(start)
        try:
            while not handler.server.closing.wait(0.01):
                handler.wfile.write(b" ")
        except ConnectionError:
            handler.server.cut_off.set()

    return behave


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        self.asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.seen.append(self)
            behave = server.script.pop(0) if server.script else server.usually
        with suppress(ConnectionError):
            behave(self)

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, script, usually):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.usually, self.seen = list(script), usually, []
        self.lock, self.hanging, self.closing = threading.Lock(), threading.Event(), threading.Event()
        self.cut_off = threading.Event()

    def comments(self):
        return [comment_in(handler.asked) for handler in self.seen]


@contextmanager
def chatting(*script, usually=mirrors):
    with ChatServer(script, usually) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()

"""A file host on the loopback interface that answers as the Hugging Face hub and its CDN do, and can misbehave."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c0ffee" * 6 + "0123"


def blob_id(content):
    return hashlib.sha1(f"blob {len(content)}\0".encode() + content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host = self.server
        host.seen.append((self.command, self.path, self.headers))
        host.before_reply(self)
        if host.rate_limits:
            return self.reply(429, host.rate_limits.pop(0))
        for old, new in host.moved.items():
            if self.path.startswith(old):
                return self.reply(307, {"Location": self.path.replace(old, new, 1)})
        path = self.path.replace("/resolve/main/", f"/resolve/{COMMIT}/")
        if host.status or path not in host.files:
            return self.reply(host.status or 404, {"X-Error-Code": host.error_code})
        content = host.files[path]
        headers = {"X-Repo-Commit": host.commit} if host.commit else {}
        if host.cdn and path.endswith(".safetensors"):
            digest = hashlib.sha256(content).hexdigest()
            return self.reply(302, headers | {"Location": host.cdn.url + path, "X-Linked-Etag": f'"{digest}"'})
        headers["ETag"] = f'W/"{blob_id(content)}"' if host.commit else f'"{"0" * 64}"'
        if host.ranges and "Range" in self.headers:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            if start >= len(content):
                return self.reply(416, {})
            span = f"bytes {start}-{len(content) - 1}/{len(content)}"
            return self.reply(206, {"Content-Range": span}, content[start:])
        return self.reply(200, headers, content)

    do_HEAD = do_GET

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(self.server.damage(body))

    def log_message(self, *_):
        pass


class Host(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.seen = {}, []
        self.cdn = self.commit = self.status = None
        self.ranges, self.moved, self.error_code = True, {}, ""
        self.rate_limits = []  # the headers of each 429 to answer with first
        self.damage = lambda body: body
        self.before_reply = lambda handler: None

    def gets(self):
        return [path for method, path, _ in self.seen if method == "GET"]


@contextmanager
def serving():
    with Host() as host:
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield host
        finally:
            host.shutdown()

"""An OpenAI-compatible server on loopback, which does what a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic
from types import SimpleNamespace

from django.test import override_settings

KEY = "sk-stand-in-0123456789-secret"


def completion(text, reason="stop", usage=(50, 2)):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": reason}
    counted = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return 200, {"model": "small-2027", "choices": [choice], "usage": counted}, {}


def refusal(status, message="No.", **headers):
    return status, {"error": {"message": message}}, headers


def first_label(call):
    if call.post is None:
        return json.dumps({"name": "Ferry delays", "description": f"People say {call.data['posts'][0]}"})
    return call.system.partition("\n- ")[2].partition("\n")[0].partition(": ")[0]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        system, user = (each["content"] for each in body["messages"])
        data = json.loads(user)
        call = SimpleNamespace(body=body, system=system, user=user, data=data, post=data.get("post"))
        call.path, call.headers, call.at = self.path, self.headers, monotonic()
        self.server.calls.append(call)
        if (reply := self.server.answer(call)) is None:
            return  # hangs up
        status, content, headers = completion(reply) if isinstance(reply, str) else reply
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *args):
        pass


@contextmanager
def stand_in():
    """`answer` takes a call, and gives a text, a (status, body, headers), or None to hang up."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.answer, server.ended = [], first_label, threading.Event()
        server.address = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            with override_settings(LLM_URL=server.address, LLM_KEY=KEY, LLM_MODELS=["small"]):
                yield server
        finally:
            server.ended.set()
            server.shutdown()

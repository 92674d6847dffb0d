"""A local server that answers as OpenAI's and Anthropic's do, with the worked figures' call."""

import json
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

REPLY = "the private reply"

CHAT_USAGE = {
    "prompt_tokens": 4947,
    "completion_tokens": 442,
    "total_tokens": 5389,
    "prompt_tokens_details": {"cached_tokens": 4837},
    "completion_tokens_details": {"reasoning_tokens": 300},
}
RESPONSES_USAGE = {
    "input_tokens": 4947,
    "output_tokens": 442,
    "total_tokens": 5389,
    "input_tokens_details": {"cached_tokens": 4837},
    "output_tokens_details": {"reasoning_tokens": 300},
}
MESSAGES_USAGE = {"input_tokens": 110, "cache_read_input_tokens": 4837, "cache_creation_input_tokens": 0}


def chat(request):
    base = {"id": "chatcmpl-stand-in", "created": 1788696000, "model": request["model"]}
    message = {"role": "assistant", "content": REPLY}
    if not request.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return {**base, "object": "chat.completion", "choices": [choice], "usage": CHAT_USAGE}
    base["object"] = "chat.completion.chunk"
    return [
        {**base, "choices": [{"index": 0, "delta": message}]},
        {**base, "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
        *([{**base, "choices": [], "usage": CHAT_USAGE}] if request.get("stream_options") else []),
    ]


def responses(request):
    text = {"type": "output_text", "text": REPLY, "annotations": []}
    item = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
    base = {"id": "resp_stand_in", "object": "response", "created_at": 1788696000, "model": request["model"]}
    base["metadata"] = request.get("metadata")
    whole = {**base, "status": "completed", "output": [item], "usage": RESPONSES_USAGE}
    if not request.get("stream"):
        return whole
    return [
        {"type": "response.created", "sequence_number": 0, "response": {**base, "status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "sequence_number": 1, "output_index": 0, "item": item},
        {"type": "response.completed", "sequence_number": 2, "response": whole},
    ]


def messages(request):
    base = {"id": "msg_stand_in", "type": "message", "role": "assistant", "model": request["model"]}
    if not request.get("stream"):
        content = [{"type": "text", "text": REPLY}]
        return {
            **base,
            "content": content,
            "stop_reason": "end_turn",
            "usage": {**MESSAGES_USAGE, "output_tokens": 442},
        }
    return [
        {"type": "message_start", "message": {**base, "content": [], "usage": {**MESSAGES_USAGE, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": REPLY}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 442}},
        {"type": "message_stop"},
    ]


class Handler(BaseHTTPRequestHandler):
    """The header `x-fault` asks for a refusal, a hang, an error inside a stream, or a stream that stops short."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        answer = {"completions": chat, "responses": responses, "messages": messages}[self.path.split("/")[-1]](request)
        fault = self.headers["x-fault"]
        error = {"type": "error", "error": {"type": "overloaded_error", "message": f"cannot answer {request}"}}
        if fault == "hang":
            self.server.has_hung.set()
            self.server.is_stopping.wait()
        elif fault == "refuse":
            self.reply(500, "application/json", json.dumps(error))
        elif isinstance(answer, dict):
            self.reply(200, "application/json", json.dumps(answer))
        else:
            events = {"error": [answer[0], error], "cut": answer[:3]}.get(fault, answer)
            names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
            lines = (f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))
            self.reply(200, "text/event-stream", "".join(lines))

    def reply(self, status, kind, body):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.has_hung, server.is_stopping = Event(), Event()
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.is_stopping.set()
        server.shutdown()

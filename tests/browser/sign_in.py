"""Local stand-ins for what signs people in: an OpenID Connect provider, and an authenticating proxy."""

import json
import socket
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


@contextmanager
def _running(server, **attributes):
    with server:
        vars(server).update(attributes, daemon_threads=True, url=f"http://127.0.0.1:{server.server_address[1]}")
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


class _Provider(BaseHTTPRequestHandler):
    """Signs in whoever asks, as the server's `email`. The code that it hands out is the nonce."""

    def do_GET(self):
        url, asked = self.server.url, urlsplit(self.path)
        if asked.path == "/authorize":
            query = dict(parse_qsl(asked.query))
            back = urlencode({"code": query["nonce"], "state": query["state"]})
            self.send_response(302)
            self.send_header("location", f"{query['redirect_uri']}?{back}")
            self.end_headers()
        elif asked.path == "/keys":
            self.reply({"keys": [self.server.key.as_dict(private=False)]})
        else:
            places = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys"}
            self.reply({"issuer": url} | {name: url + path for name, path in places.items()})

    def do_POST(self):
        form, now = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode())), int(time.time())
        claims = {"iss": self.server.url, "aud": "costcore", "sub": "1", "iat": now, "exp": now + 600}
        claims |= {"nonce": form["code"], "email": self.server.email, "email_verified": True}
        token = jwt.encode({"alg": "RS256", "kid": "1"}, claims, self.server.key)
        self.reply({"access_token": "none", "token_type": "Bearer", "id_token": token})

    def reply(self, document):
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


def provider(email):
    key = RSAKey.generate_key(2048, {"kid": "1"})
    return _running(ThreadingHTTPServer(("127.0.0.1", 0), _Provider), email=email, key=key)


class _Proxy(StreamRequestHandler):
    """Adds its headers to a connection's first request, which for a WebSocket is the only one."""

    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.port)) as upstream:
            upstream.sendall(self.rfile.readline() + self.server.headers.encode())
            Thread(target=self.pipe, args=(upstream.recv, self.connection), daemon=True).start()
            self.pipe(self.rfile.read1, upstream)

    @staticmethod
    def pipe(read, target):
        with suppress(OSError):
            while data := read(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)


def proxy(address, email=None):
    headers = "X-Forwarded-For: 192.0.2.7\r\n" + (f"X-Forwarded-Email: {email}\r\n" if email else "")
    return _running(ThreadingTCPServer(("127.0.0.1", 0), _Proxy), port=urlsplit(address).port, headers=headers)

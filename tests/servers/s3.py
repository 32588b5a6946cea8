"""moto, behind a layer that notes requests and can spoil them."""

import json
import logging
import socket
import threading
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import boto3
from moto.server import create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

from tools.servers import LOOPBACK, s3_variables
from tools.simulated import gateway
from tools.simulated.provider import Usage

_DENIED = "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"
_NAMES = (f"logs{number}" for number in count())


def payload(name, at=0):
    return json.dumps(gateway.payload(Usage(name, at, input=10, write=2000, output=5)))


class Bucket:
    """`fault` takes a key and the query's fields, and gives "deny", "drop", "cut" or None."""

    def __init__(self, client):
        self.client, self.name = client, next(_NAMES)
        self.url, self.requests = f"s3://{self.name}", []
        self.fault = lambda key, query: None

    def put(self, key, body):
        self.client.put_object(Bucket=self.name, Key=key, Body=body)

    def put_calls(self, *keys):
        for key in keys:
            self.put(key, payload(f"msg_{key}"))

    def put_folder(self, folder, prefix):
        for path in Path(folder).rglob("*.*"):
            self.put(f"{prefix}/{path.relative_to(folder)}", path.read_bytes())

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)

    def fetched(self):
        """The keys that were asked for since the last time."""
        taken, self.requests = self.requests, []
        return sorted(key for method, key in taken if key and method == "GET")


class Server:
    def __init__(self):
        self._moto, self._lock, self._bucket = create_backend_app("s3"), threading.Lock(), None
        self.http = make_server(LOOPBACK, 0, self._answer, threaded=True)
        # The driver has retries of its own, and these wait for seconds.
        self.variables = s3_variables(self.http.port) | {"AWS_MAX_ATTEMPTS": "1"}

    def new_bucket(self):
        self._bucket = bucket = Bucket(boto3.Session().client("s3"))
        bucket.client.create_bucket(Bucket=bucket.name)
        return bucket

    def _answer(self, environ, start_response):
        request = Request(environ, shallow=True)
        key = request.path[1:].partition("/")[2]
        self._bucket.requests.append((request.method, key))
        fault = self._bucket.fault(key, request.args)
        if fault == "deny":
            return Response(_DENIED, 403)(environ, start_response)
        with self._lock:
            response = Response.from_app(self._moto, environ, buffered=True)
        body = response(environ, start_response)
        return _broken(environ, b"".join(body), fault) if fault else body


def _broken(environ, body, fault):
    if fault == "cut":
        yield body[: len(body) // 2]
    environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)


@contextmanager
def serving():
    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
    server = Server()
    threading.Thread(target=server.http.serve_forever).start()
    try:
        yield server
    finally:
        server.http.shutdown()
        server.http.server_close()

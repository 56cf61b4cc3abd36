"""A stand-in for TF Serving on loopback, which runs a real export behind its REST and gRPC APIs."""

import concurrent.futures
import contextlib
import http.server
import json
import math
import re
import threading
import time

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

HTTP_STATUS = {
    "NOT_FOUND": 404,
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}


class Refusal(Exception):
    pass


class Double(prediction_service_pb2_grpc.PredictionServiceServicer):
    """Serves `session` as version 1 of entail. Each request first takes one of `faults`, if any."""

    def __init__(self, version, session):
        batching = (version.parent / "batching.config").read_text()
        self.most_rows = int(re.search(r"max_batch_size { value: (\d+) }", batching)[1])
        self.session, self.faults, self.requests, self.urls = session, [], [], {}
        self.most_bytes = math.inf  # a larger request takes longer than the server allows

    def answer(self, name, version, signature, inputs):
        self.requests.append(len(inputs["premise"]))
        fault = self.faults.pop(0) if self.faults else None
        if isinstance(fault, float):
            time.sleep(fault)
        elif isinstance(fault, dict):
            return fault
        elif fault:
            raise Refusal(fault, "the batch scheduling queue is full")
        if name != "entail" or version not in (None, 1, "stable"):
            raise Refusal("NOT_FOUND", f"Servable not found for request: {name}, {version}")
        if self.requests[-1] > self.most_rows:
            raise Refusal("INVALID_ARGUMENT", "Task size is larger than maximum input batch size")
        if sum(len(text) for column in inputs.values() for text in column) > self.most_bytes:
            raise Refusal("DEADLINE_EXCEEDED", "Timed out waiting for notification")
        if signature and signature not in self.session.signatures:
            raise Refusal("FAILED_PRECONDITION", f'Serving signature key "{signature}" not found.')
        return self.session.run(inputs, signature or "serving_default")

    def Predict(self, request, context):
        spec = request.model_spec
        version = spec.version.value if spec.HasField("version") else spec.version_label or None
        inputs = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
        try:
            outputs = self.answer(spec.name, version, spec.signature_name, inputs)
        except Refusal as refusal:
            context.abort(grpc.StatusCode[refusal.args[0]], refusal.args[1])
        tensors = {name: tf.make_tensor_proto(array) for name, array in outputs.items()}
        return predict_pb2.PredictResponse(outputs=tensors)


class Rest(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(404, {})

    def do_POST(self):
        route = r"/v1/models/([^/:]+)(?:/versions/(\d+)|/labels/(\w+))?:predict"
        name, number, label = re.fullmatch(route, self.path).groups()
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            version = int(number) if number else label
            signature = body.get("signature_name")
            outputs = self.server.double.answer(name, version, signature, body["inputs"])
        except Refusal as refusal:
            return self.reply(HTTP_STATUS[refusal.args[0]], {"error": refusal.args[1]})
        return self.reply(200, {"outputs": {name: shortest(a) for name, a in outputs.items()}})

    def reply(self, status, content):
        with contextlib.suppress(ConnectionError):  # the client may have given up
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(content, default=bytes.decode).encode())

    def log_message(self, *arguments):
        pass


def shortest(array):
    return (array.astype(str).astype(float) if array.dtype == np.float32 else array).tolist()


@contextlib.contextmanager
def serve(version, session):
    double = Double(version, session)
    server = grpc.server(concurrent.futures.ThreadPoolExecutor(4))
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(double, server)
    double.urls["grpc"] = f"grpc://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Rest) as rest:
        rest.double, double.urls["rest"] = double, f"http://127.0.0.1:{rest.server_port}"
        threading.Thread(target=rest.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield double
        finally:
            rest.shutdown()
            server.stop(None).wait()

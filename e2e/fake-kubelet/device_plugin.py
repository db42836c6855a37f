"""Offers a real kubelet the stand-in GPUs in /driver: the first whole, the second time-sliced."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

FOLDER = "unix:///var/lib/kubelet/device-plugins"


def field(number: int, value: str | bytes) -> bytes:
    """A short field of a protocol buffer."""
    data = value.encode() if isinstance(value, str) else value
    return bytes([number << 3 | 2, len(data)]) + data


def offer(resource: str, ids: list[str]) -> grpc.Server:
    def list_and_watch(_request: bytes, _context: object) -> Iterator[bytes]:
        yield b"".join(field(1, field(1, one) + field(2, "Healthy")) for one in ids)
        threading.Event().wait()

    methods = {
        "GetDevicePluginOptions": grpc.unary_unary_rpc_method_handler(lambda *_: b""),
        "ListAndWatch": grpc.unary_stream_rpc_method_handler(list_and_watch),
        "Allocate": grpc.unary_unary_rpc_method_handler(lambda *_: field(1, b"")),
    }
    socket = resource.replace("/", "-") + ".sock"
    server = grpc.server(ThreadPoolExecutor())
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler("v1beta1.DevicePlugin", methods)]
    )
    server.add_insecure_port(f"{FOLDER}/{socket}")
    server.start()
    kubelet = grpc.insecure_channel(
        f"{FOLDER}/kubelet.sock", [("grpc.default_authority", "localhost")]
    )
    kubelet.unary_unary("/v1beta1.Registration/Register")(
        field(1, "v1beta1") + field(2, socket) + field(3, resource)
    )
    return server


whole, sliced = (line.split()[1] for line in Path("/driver/gpus").read_text().splitlines())
servers = [
    offer("nvidia.com/gpu", [whole]),
    offer("nvidia.com/gpu.shared", [f"{sliced}::0", f"{sliced}::1"]),
]
servers[0].wait_for_termination()

"""Runs the dashboard's own server."""

import gc
import socket
from collections.abc import Sequence

from panel.io.server import Server, get_server

from kernelscope.app.library import ServedPaths, shared_library
from kernelscope.app.page import page
from kernelscope.errors import ReportError

ALL_INTERFACES = "0.0.0.0"

_LOOPBACK_NAMES = ("localhost", "127.0.0.1")


def create_server(served: ServedPaths, *, address: str, port: int, origins: Sequence[str] = ()) -> Server:
    """Loads the reports, so that a bad one fails here, and binds the port."""
    shared_library(served).preload()
    # What is loaded by now stays. Looking through it for garbage would hold up a click for a third of a second.
    gc.collect()
    gc.freeze()
    try:
        port = port or _free_port(address)
        return get_server(
            {"/": lambda: page(served)},
            address=address,
            port=port,
            title="kernelscope",
            websocket_origin=[*(f"{name}:{port}" for name in _own_names(address)), *origins],
            location=False,
            # Frees the memory of a closed tab's uploads within seconds.
            check_unused_sessions_milliseconds=5_000,
        )
    except OSError as error:
        raise ReportError(
            f"cannot listen on {address}:{port}: {error.strerror}; try another --port or --address"
        ) from error
    except ValueError as error:
        raise ReportError(f"cannot serve: {error}") from error


def _free_port(address: str) -> int:
    """Chosen before the server starts, since its allowed origins name the port."""
    with socket.create_server((address, 0)) as probe:
        return probe.getsockname()[1]


def _own_names(address: str) -> list[str]:
    """The names by which a browser reaches this server."""
    own = [socket.gethostname()] if address == ALL_INTERFACES else [] if ":" in address else [address]
    return list(dict.fromkeys([*_LOOPBACK_NAMES, *own]))

"""Holds a snapshot's pages compactly: what pages share is stored once, and the whole is compressed."""

import base64
import gzip
import zlib

from kernelscope.exports.snapshot.content import Content, Stored
from kernelscope.views.payloads import to_json

_SHARED_FROM = 160  # characters; a reference to anything shorter saves nothing


class Store:
    def __init__(self) -> None:
        self._positions: dict[str, int] = {}
        self._texts: dict[str, int] = {}
        self._meter = zlib.compressobj()
        self.compressed_bytes = 0
        """Of the parts so far, short by what the compressor still buffers."""

    def share(self, value: object) -> Stored:
        """`value` with each large dict replaced by {"@": its position among the parts}."""
        if isinstance(value, list | tuple):
            nested = bool(value) and isinstance(value[0], dict | list | tuple)
            return [self.share(item) for item in value] if nested else value
        if not isinstance(value, dict):
            return value
        if "levels" in value:
            value = {"codes": value["codes"], "texts": [self._text(level) for level in value["levels"]]}
        # A Bokeh document shares nothing with others, since its models have ids of their own.
        if "roots" not in value:
            value = {key: self.share(item) for key, item in value.items()}
        text = to_json(value)
        if len(text) < _SHARED_FROM:
            return value
        if text not in self._positions:
            self._positions[text] = len(self._positions)
            self.compressed_bytes += len(self._meter.compress(text.encode()))
        return {"@": self._positions[text]}

    def _text(self, text: str) -> int:
        """Every kernel's page lists much the same metrics, but never quite the same."""
        if text not in self._texts:
            self._texts[text] = len(self._texts)
            self.compressed_bytes += len(self._meter.compress(text.encode()))
        return self._texts[text]

    def packed(self, content: Content) -> str:
        """`content` and the parts, as gzipped JSON in base 64."""
        rest = to_json({**content, "texts": list(self._texts)}).removeprefix("{")
        text = f'{{"parts":[{",".join(self._positions)}],{rest}'
        return base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()

"""Makes a large report from a small one by repeating its launches, byte for byte."""

from itertools import cycle, islice
from pathlib import Path

from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.ncu.binary import container, schema


def grow(sample: Path, launches: int, output: Path) -> Path:
    """Writes `sample` to `output`, then its launches over again until there are `launches`."""
    results = []
    with InputFile.from_path(sample, sample.name).open() as stream, output.open("wb") as grown:
        container.read_version(stream)
        container.write_file_header(grown)
        for header, read in container.read_blocks(stream):
            entries = list(read)
            container.write_block(grown, header, entries)
            bare = schema.new("BlockHeader", process=header.process)
            results += [(bare, entry) for entry in entries if entry.message != container.SOURCE]
        for header, entry in islice(cycle(results), max(launches - len(results), 0)):
            container.write_block(grown, header, [entry])
    return output

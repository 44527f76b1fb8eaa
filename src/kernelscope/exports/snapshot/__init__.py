"""One HTML file that holds the dashboard's pages ready-made, and opens with no Python and no network."""

from kernelscope.exports.snapshot.document import save_html, snapshot_html

__all__ = ["save_html", "snapshot_html"]

"""ncu's CSV pages, and the exports of its desktop tool."""

"""One state object and thin Panel views, shared by the server, notebooks and snapshots."""

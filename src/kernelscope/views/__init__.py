"""The dashboard's views as plain data, shared by the server, notebooks and snapshots."""

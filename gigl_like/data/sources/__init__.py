"""Data that does not come as node and edge tables: molecules, and PyG's objects."""

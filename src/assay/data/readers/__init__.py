"""Readers of tables and images. Each is imported only when its kind of file is read."""

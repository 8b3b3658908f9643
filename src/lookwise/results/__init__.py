"""The result folder: its records, tables and human work."""

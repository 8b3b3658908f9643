"""The result tables, their conventions, and the result folder."""

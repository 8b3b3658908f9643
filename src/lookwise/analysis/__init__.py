"""The commands that read codes: ours, or any other tool's."""

"""A rendered study, laid out as a Lookit download."""

"""The rendered recordings on which the Lookit paper's experiments are rerun."""

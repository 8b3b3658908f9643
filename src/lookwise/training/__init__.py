"""Training and evaluating models. The only package that imports PyTorch."""

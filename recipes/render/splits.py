"""The seeds of the splits. No identity belongs to two of them."""

SPLITS = ("train", "validation", "test")
_IDENTITIES_IN_SPLIT = 6_000_000


def split_identity(split: str, number: int) -> int:
    """Give the seed of a split's n-th person."""
    return SPLITS.index(split) * _IDENTITIES_IN_SPLIT + number % _IDENTITIES_IN_SPLIT

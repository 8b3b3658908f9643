"""A part of a picture."""

from typing import NamedTuple, Self

from lookwise.errors import UsageError

_LEAST_PX = 8


class Box(NamedTuple):
    """In pixels of the upright picture, from its top left."""

    x: int
    y: int
    w: int
    h: int

    @classmethod
    def of(cls, given: "str | tuple[float, ...]", option: str) -> Self:
        """Read `X,Y,W,H`, or four numbers.

        >>> Box.of("10, 20, 300, 200", "--crop")
        Box(x=10, y=20, w=300, h=200)
        """
        try:
            parts = given.split(",") if isinstance(given, str) else given
            box = cls(*(round(float(part)) for part in parts))
        except (TypeError, ValueError, OverflowError) as error:
            raise UsageError(f"{option} takes X,Y,W,H in pixels, such as 0,0,640,360.") from error
        if min(box.x, box.y) < 0 or min(box.w, box.h) < _LEAST_PX:
            least = f"at least {_LEAST_PX} pixels wide and high"
            raise UsageError(f"{option} must begin inside the picture, and be {least}.")
        return box

    @property
    def pixels(self) -> tuple[slice, slice]:
        """Its rows and columns."""
        return slice(self.y, self.y + self.h), slice(self.x, self.x + self.w)

    def fits_in(self, width: int, height: int) -> bool:
        return self.x + self.w <= width and self.y + self.h <= height

    def __str__(self) -> str:
        return ",".join(map(str, self))

"""Names of files, people and pictures, as they are stored and compared."""

import re
import unicodedata


def readable(name: str) -> str:
    """Give a file's name as text that can be stored. Bytes that are not UTF-8 are Latin-1."""
    return re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), name)


def folded(name: str) -> str:
    """Give the form in which names are compared: macOS spells ë as two characters."""
    return unicodedata.normalize("NFC", readable(name)).casefold()


def picture_key(name: str) -> str:
    """Give the form in which pictures are compared: without folder, ending or letter case."""
    return re.sub(r"^.*[/\\]|\.(png|jpe?g|gif|svg|webp|bmp|mp4|webm|mov)$", "", folded(name))


def area_name(text: str) -> str:
    """Give an area's name as the looks have it: `Top left` is `top_left`."""
    name = re.sub(r"[^\w-]+", "_", folded(text)).strip("_-")
    return "center" if name == "centre" else name

"""Ways to damage a file: in its bytes, its lines and cells, its JSON values, or inside its zip."""

import io
import json
import re
import zipfile

import numpy as np

NUMBERS = ["0", "-1", "1.5", "2999999", "604799999", "999999999", "1e14", "-1e14", "1e308", "1e999"]
NUMBERS += ["nan", "inf", "9" * 19, "9" * 400, "9" * 5000, "²", "٣", "1e-300", "99999:00:00:000"]
WORDS = ["", " ", "left", "missing", "on", "trial", "participant", "ignore", "all", "*", "NA", '"']
WORDS += ["\\", "\0", "$x^$", "../up", "=1", "é", "a\nb", "x" * 300, *NUMBERS]
VALUES = [None, True, False, 0, -1, 1.5, 10**7, 10**14, -(10**14), 10**400, 1e308, float("nan")]
VALUES += [float("inf"), [], {}, [[]], [None], [1], ["a"], {"a": 1}, "\ud800", *WORDS[:20]]
ARRAYS = [np.float32("nan"), np.zeros(0), np.zeros((2, 2)), np.array(["a"]), np.array([1j])]


def damaged(content, random):
    """Give the content with one to three faults, mostly ones that keep its outer form."""
    for _ in range(random.choice([1, 1, 2, 3])):
        ways = [_in_zip] if content.startswith(b"PK") else [_in_json, _in_text]
        if random.random() > 0.85:
            ways = []
        tries = (way(content, random) for way in ways)
        content = next(filter(None, tries), None) or _in_bytes(content, random)
    return content


def _in_bytes(content, random):
    at, length = random.randrange(len(content) + 1), random.choice([1, 1, 2, 4, 40])
    patch = random.choice([b"", random.randbytes(length), b"\xff" * length, b"[" * 5000, None])
    return content[:at] if patch is None else content[:at] + patch + content[at + length :]


def _in_text(content, random):
    lines = content.decode(errors="replace").split("\n")
    at = random.choice([0, 1, -2, *random.choices(range(len(lines)), k=5)]) % len(lines)
    way = random.randrange(10)
    if way < 7:
        pattern, choices = (r"\d+(\.\d+)?", NUMBERS) if way < 4 else (r"[^,;\t<>\"]+", WORDS)
        if not (found := list(re.finditer(pattern, lines[at]))):
            return None
        old, new = random.choice(found), random.choice(choices)
        if way in (3, 6):
            return "\n".join(lines).replace(old[0], new, 50).encode()
        lines[at] = lines[at][: old.start()] + new + lines[at][old.end() :]
    elif way == 7:
        del lines[at : at + random.choice([1, 2, len(lines)])]
    else:
        lines.insert(random.randrange(len(lines)), lines[at] if way == 8 else lines.pop(at))
    return "\n".join(lines).encode()


def _in_json(content, random):
    """A file may be one document, or one a line."""
    for texts in ([content], content.splitlines()):
        try:
            documents = [json.loads(text) for text in texts]
        except (ValueError, RecursionError):
            continue
        # Each kind of place is as likely as any other, however often the file repeats it.
        places = {}
        for kind, *place in _places(documents, ()):
            places.setdefault(kind, []).append(place)
        if not places:
            return None
        holder, key = random.choice(random.choice(list(places.values())))
        if random.random() < 0.15:
            del holder[key]
        else:
            alike = VALUES[3:13] if type(holder[key]) in (int, float) else VALUES
            holder[key] = random.choice(random.choice([VALUES, alike]))
        return "\n".join(map(json.dumps, documents)).encode()
    return None


def _places(value, kind):
    if isinstance(value, dict | list) and len(kind) < 20:
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            own = (*kind, key if isinstance(key, str) else "")
            yield own, value, key
            yield from _places(part, own)


def _in_zip(content, random):
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = random.choice(["about.npy"] * 8 * ("about.npy" in members) + list(members))
        way = _in_array if name.endswith(".npy") else damaged
        members[name] = way(members[name], random)
    except Exception:  # an earlier fault has broken it
        return None
    if random.random() < 0.1:
        del members[name]
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member)
    return packed.getvalue()


def _in_array(content, random):
    array = np.load(io.BytesIO(content))
    if array.dtype.kind == "U":
        array = np.array(damaged(str(array).encode(), random).decode(errors="replace"))
    elif random.random() < 0.3:
        header = content[:128].replace(b"(", b"(" + b"9" * random.choice([7, 11]), 1)
        return random.choice([header[:127] + b"\n" + content[128:], _in_bytes(content, random)])
    else:
        changed = [array[None], array.ravel()[1:], array * 1e30, array * 0, -array, array[..., :1]]
        array = random.choice(changed + ARRAYS)
    np.save(saved := io.BytesIO(), array)
    return saved.getvalue()

"""Turn what students and an LMS wrote into names that are safe to show, store and compare."""

import re
import unicodedata
from collections.abc import Container

__all__ = [
    "file_name",
    "fold",
    "is_one_name",
    "one_line",
    "student_folder",
    "unused",
    "words",
]

_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)\d) *(\.|$)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")


def fold(text: str) -> str:
    """Equal for any two names that some file system takes for the same one."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).upper().casefold())


def words(text: str) -> list[str]:
    """The words and numbers of a name or title, without case, accents or punctuation."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    bare = re.sub("['\u2019]", "", bare)
    spaced = "".join(char if _is_wordlike(char) else " " for char in bare)
    return re.findall(r"\d+|[^\d ]+", spaced)


def one_line(text: str) -> str:
    """One line that cannot steer a terminal."""
    text = _DIRECTION_MARKS.sub("", unicodedata.normalize("NFC", text))
    unsafe = {"Cc", "Cs", "Zl", "Zp"}
    return "".join(" " if unicodedata.category(char) in unsafe else char for char in text).strip()


def is_one_name(text: str) -> bool:
    """Whether joining `text` to a folder gives something directly inside it."""
    return bool(text.strip(". ")) and not re.search(r"[/\\\0]|^[A-Za-z]:", text)


def student_folder(label: str) -> str:
    """Letters of any script survive; spaces, commas, `+` and glob characters do not."""
    kept = "".join(
        char if _is_wordlike(char) or char in "-_.@" else " " for char in one_line(label)
    )
    name = _shorten("_".join(kept.split()).lstrip("-_.@"), 80).rstrip(".")
    return f"student_{name}" if _WINDOWS_DEVICE.match(fold(name)) else name or "student"


def file_name(name: str) -> str:
    """The nearest name that Linux, macOS and Windows all accept."""
    name = re.sub(r'[/\\:*?"<>|]', "_", one_line(name)).rstrip(". ") or "file"
    stem, extension = _split_extension(name)
    name = _shorten(stem, 120).rstrip(" ") + extension
    return f"_{name}" if _WINDOWS_DEVICE.match(fold(name)) else name


def unused(name: str, taken: Container[str], *, is_file: bool = False) -> str:
    """`name`, numbered if need be so that its `fold` is not among `taken`."""
    stem, extension = _split_extension(name) if is_file else (name, "")
    number = 1
    while fold(name) in taken:
        number += 1
        name = f"{stem}-{number}{extension}"
    return name


def _is_wordlike(char: str) -> bool:
    return unicodedata.category(char)[0] in "LMN"


def _split_extension(name: str) -> tuple[str, str]:
    found = re.search(r"(\.[A-Za-z0-9]{1,8}){1,2}$", name)
    return (name[: found.start()], found[0]) if found else (name, "")


def _shorten(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore")

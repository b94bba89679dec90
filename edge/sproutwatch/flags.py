"""The flags on dishes and seeds, and the kinds of alert. The manual's tables are made from them."""

from enum import Enum


class Described(str, Enum):
    """A code that programs read, with the `text` that explains it to people."""

    text: str

    def __new__(cls, code: str, text: str = "") -> "Described":
        member = str.__new__(cls, code)
        member._value_, member.text = code, text
        return member

    def __str__(self) -> str:
        return self.value


class Flaw(Described):
    """Why a picture gives no evidence on a dish."""

    DARK = "dark", "too dark"
    WASHED_OUT = "washed_out", "washed out"
    BLURRED = "blurred", "blurred"
    FOGGED = "fogged", "fogged"
    OBSCURED = "obscured", "seeds covered or missing"
    ABSENT = "absent", "not in the picture"
    UNRECOGNISED = "unrecognised", "other seeds in its place"
    LOADING = "loading", "still being loaded"
    BAD_FRAME = "bad_frame", "the whole frame is unusable"

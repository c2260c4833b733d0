"""Users' text, made safe to show."""

import re

# Control characters other than tab and newline, which a terminal obeys; the marks that reorder a line of text; and
# the stand-ins for the bytes of a file name that are not valid UTF-8.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""The text with each control character spelt out, such as `\u001b`. JSON stays JSON, with the same meaning."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)

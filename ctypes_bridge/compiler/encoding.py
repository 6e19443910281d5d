"""Source files as people save them, made fit for a compiler."""

from __future__ import annotations

import codecs
import re
import unicodedata

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_WIDE_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)

_COMMENT_OR_LITERAL = re.compile(
    r"""//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL
)
_PLAIN_TWINS = {
    **dict.fromkeys("\u2018\u2019\u2032", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u2033", '"'),
    **dict.fromkeys("\u2010\u2011\u2013\u2014\u2212", "-"),
    **dict.fromkeys("\u00d7\u2217", "*"),
}


def for_compiler(content: bytes) -> bytes:
    """The same code in a form that compilers read. Most files come back unchanged."""
    if wide := _wide_encoding(content):
        return content.decode(wide, "replace").encode()
    content = content.removeprefix(codecs.BOM_UTF8)  # NVRTC takes it for code.
    if _is_utf8(content):
        return content
    # In GBK and Shift JIS a letter's second byte can be a backslash. At the end of a comment,
    # it would take the next line of code with it.
    return re.sub(rb"(?m)^(.*?//[^\n]*[\x80-\xff])\\(?=\r?$)", rb"\1?", content)


def as_text(content: bytes) -> str:
    """A file's text with plain newlines, for reading and for showing in messages."""
    content = for_compiler(content)
    text = content.decode("utf-8" if _is_utf8(content) else "latin-1")
    return re.sub(r"\r\n?", "\n", text)


def pasted_character(text: str) -> tuple[int, str] | None:
    """The line of the first character in code that only looks like C++, and advice about it."""
    code = _COMMENT_OR_LITERAL.sub(lambda match: "\n" * match[0].count("\n"), text)
    for match in re.finditer(r"[^\x00-\x7f]", code):
        character = match[0]
        category = unicodedata.category(character)
        if category[0] in "LMN":
            continue
        name = unicodedata.name(character, "unnamed character").lower()
        twin = _PLAIN_TWINS.get(character) or unicodedata.normalize("NFKC", character)
        if category == "Zs":
            name, remedy = name.replace("no-break", "non-breaking"), "Replace it with a plain space"
        elif twin.isascii():
            name = f"curly quote, or {name}" if twin in ("'", '"') else name
            remedy = f"Replace it with a plain {twin}"
        else:
            remedy = "Delete it"
        advice = (
            f"the code contains a {name} (U+{ord(character):04X}), as text pasted from a web page "
            f"or a document often does. {remedy}."
        )
        return code.count("\n", 0, match.start()) + 1, advice
    return None


def _wide_encoding(content: bytes) -> str | None:
    for mark, encoding in _WIDE_MARKS:
        if content.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each ASCII letter.
    start = content[:4096]
    for zeros, encoding in ((start[1::2], "utf-16-le"), (start[0::2], "utf-16-be")):
        if zeros.count(0) * 3 > len(zeros):
            return encoding
    return None


def _is_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True

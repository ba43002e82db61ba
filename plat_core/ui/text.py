"""The one way that users' text enters anything that Streamlit renders as Markdown."""

import re
from collections import Counter
from collections.abc import Iterable

# Streamlit goes on to read some things out of text that Markdown has unescaped. Each match ends where an
# invisible character must go to prevent that.
_SECOND_READING = re.compile(
    r"""
    :(?=[\w+-]+:)                                       # an emoji or an icon, such as :smile:
    | https?:(?=//) | www(?=\.) | @(?=[\w-]+\.)         # a web or e-mail address
    | (?<!\S)[-<>~](?=(?:->|[->=])(?!\S))               # an arrow, a dash or a sign, such as ->
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_WORD_JOINER = "\u2060"
_CLASSES_NAMED = 8


def plain(text: object) -> str:
    """Escape text so that a label, message, heading, metric, tab or radio option shows it as typed.

    Select boxes, text inputs, ``st.dataframe`` cells and ``st.code`` need no escaping.
    """
    unlinked = _SECOND_READING.sub(rf"\g<0>{_WORD_JOINER}", " ".join(str(text).split()))
    return _PUNCTUATION.sub(r"\\\g<0>", unlinked)


def class_sizes(labels: Iterable[str]) -> str:
    """One line of Markdown with the largest classes and their numbers of samples."""
    sizes = Counter(labels)
    parts = [f"**{plain(name)}** {size:,}" for name, size in sizes.most_common(_CLASSES_NAMED)]
    if len(sizes) > _CLASSES_NAMED:
        parts.append(f"{len(sizes) - _CLASSES_NAMED} more")
    return " · ".join(parts)

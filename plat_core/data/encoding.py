"""The encoding of users' text files."""

from charset_normalizer import from_bytes

# In order of preference. Any bytes fit the last.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb2312", "cp1252", "mac_roman"]


def encoding_of(content: bytes) -> str:
    # Numbers and ids look like noise in every language, so no text is sampled for its looks (chunk_size).
    return from_bytes(content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS)[0].encoding

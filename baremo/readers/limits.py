"""How large input may be. Each limit is far above real use, and keeps one bad file from using up the machine."""

MB = 2**20

MAX_ID_CHARS = 500  # Ids are indexed, and an index entry has a size limit.
MAX_MESSAGE_CHARS = 2_000_000
MAX_CONVERSATION_MESSAGES = 50_000
MAX_CONVERSATION_BYTES = 100 * MB
MAX_DOCUMENT_BYTES = 256 * MB  # One line, one item of a JSON array or one JSON document: each is parsed whole.
MAX_FILE_BYTES = 20_000 * MB
MAX_EXPANSION = 250
ALWAYS_UNPACKED_BYTES = 16 * MB
KEPT_REJECTION_CHARS = 100_000


def unpacked_limit(packed_bytes: int) -> int:
    """The most that a compressed file may hold."""
    return min(MAX_FILE_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * packed_bytes))


def too_large(packed_bytes: int) -> str:
    return (
        f"It holds more than {unpacked_limit(packed_bytes) // MB:,} MB, the limit for a file of its size. "
        "Split it, or load it uncompressed."
    )

"""The key under which the prediction log files a sample's id. It is shared with the client, so it imports little."""

import hashlib

_LONGEST = 500  # characters: these fit an address and an entry of a PostgreSQL index


def search_key(sample_id: str) -> str:
    """The id itself, or its digest unless it is text that every database takes. A key is its own key."""
    if len(sample_id) <= _LONGEST and sample_id.isascii() and sample_id.isprintable():
        return sample_id
    return f"sha256:{hashlib.sha256(sample_id.encode()).hexdigest()}"

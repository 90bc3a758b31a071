"""The key under which the prediction log files a sample's id. It is shared with the client, so it imports little."""

import hashlib

_LONGEST = 500  # characters: in any script, these fit an address and an entry of a PostgreSQL index


def search_key(sample_id: str) -> str:
    """The id itself, or its digest if it is long or holds a NUL, which PostgreSQL refuses. A key is its own key."""
    if len(sample_id) <= _LONGEST and "\0" not in sample_id:
        return sample_id
    return f"sha256:{hashlib.sha256(sample_id.encode()).hexdigest()}"

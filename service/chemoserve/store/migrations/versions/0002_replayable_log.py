"""An entry of the prediction log is stored once however often it is replayed, and is found by model or by any id."""

import hashlib
import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # A batch was written again when the reply to its commit was lost.
    op.execute(
        "DELETE FROM predictions WHERE EXISTS (SELECT 1 FROM predictions AS earlier"
        " WHERE earlier.request_id = predictions.request_id AND earlier.part = predictions.part"
        " AND earlier.number < predictions.number)"
    )
    op.create_index("ix_predictions_request_id_part", "predictions", ["request_id", "part"], unique=True)
    op.drop_index("ix_predictions_request_id", "predictions")
    op.create_index("ix_predictions_model_number", "predictions", ["model", "number"])
    _file_altered_ids_again()


def _file_altered_ids_again() -> None:
    """Ids were cut at 500 characters, and only printable ASCII is now its own key. The results hold them whole."""
    connection = op.get_bind()
    filed = sa.column("sample_id", sa.String)
    entries = sa.table("predicted_samples", sa.column("request_id"), sa.column("part")).select().distinct()
    altered = entries.where((sa.func.length(filed) == 500) | filed.regexp_match("[^ -~]"))
    entry = "request_id = :request_id AND part = :part"
    for request_id, part in connection.execute(altered).all():
        place = {"request_id": request_id, "part": part}
        results = connection.execute(sa.text(f"SELECT results FROM predictions WHERE {entry}"), place).scalar_one()
        keys = {_key(result["id"]) for result in json.loads(results) if result["id"] is not None}
        connection.execute(sa.text(f"DELETE FROM predicted_samples WHERE {entry}"), place)
        connection.execute(
            sa.text("INSERT INTO predicted_samples (sample_id, request_id, part) VALUES (:key, :request_id, :part)"),
            [{"key": key, **place} for key in keys],
        )


def _key(sample_id: str) -> str:
    """As it was defined at this revision."""
    whole = len(sample_id) <= 500 and sample_id.isascii() and sample_id.isprintable()
    return sample_id if whole else f"sha256:{hashlib.sha256(sample_id.encode()).hexdigest()}"

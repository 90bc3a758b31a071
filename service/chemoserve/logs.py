"""Logs, as one JSON object per line on standard error."""

import logging
from datetime import UTC, datetime

import orjson


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage().encode(errors="backslashreplace").decode(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return orjson.dumps(entry).decode()


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("chemoserve").setLevel(logging.INFO)
    # DBOS adds a handler of its own unless there is one.
    logging.getLogger("dbos").handlers, logging.getLogger("dbos").propagate = [handler], False
    logging.getLogger("dbos").setLevel(logging.WARNING)

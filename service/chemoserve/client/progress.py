"""A progress bar on standard error, shown only to a person."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Callable[[str, float], None]]:
    if not (wanted and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
        yield lambda stage, done: None
        return
    from rich.console import Console  # slow to import
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("sending", total=1.0)
        yield lambda stage, done: bar.update(task, description=stage, completed=done)

"""Standard output and error. When they are redirected, Windows gives them a code page that lacks most letters."""

import codecs
import io
import sys

import click

_CODE_PAGE = f"{__name__}.code_page"


def allow_any_text() -> None:
    """Files and pipes get UTF-8. A terminal keeps its encoding, and is shown an escape for a letter that it lacks."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            if stream is sys.stdout:
                click.get_current_context().meta[_CODE_PAGE] = codecs.lookup(stream.encoding).name != "utf-8"
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def passes_a_code_page() -> bool:
    """Then only ASCII is sure to arrive: PowerShell decodes a program's output before it writes it to a file."""
    return bool(click.get_current_context().meta.get(_CODE_PAGE))

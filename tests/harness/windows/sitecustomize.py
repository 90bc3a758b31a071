"""On PYTHONPATH, this hides from chemoserve's own code, in every process, what Python lacks on Windows.

Libraries still see Linux, since they could not load their Windows halves here.
"""

import builtins
import os
import signal
import sys
import types

import psutil

BELOW_NORMAL = 7  # stands for the priority class, and can be told from a niceness
POSIX_MODULES = {"fcntl", "grp", "pty", "pwd", "resource", "select", "syslog", "termios", "uvloop"}
POSIX_OS = {
    *("nice", "getpriority", "setpriority", "fork", "forkpty", "register_at_fork", "kill", "killpg", "setsid"),
    *("getuid", "geteuid", "chown", "fchmod", "mkfifo", "pread", "pwrite", "fdatasync", "statvfs", "sysconf"),
    *("uname", "getloadavg", "sched_getaffinity", "wait", "wait4", "O_DIRECTORY", "O_NOFOLLOW", "O_NONBLOCK"),
}
WINDOWS_SIGNAL = {
    "SIGABRT",
    "SIGINT",
    "SIGTERM",
    "SIG_DFL",
    "SIG_IGN",
    "Signals",
    "signal",
    "getsignal",
    "default_int_handler",
}


def _like(module, has, **changed):
    copy = types.ModuleType(module.__name__)
    vars(copy).update({name: value for name, value in vars(module).items() if has(name)} | changed)
    return copy


_AS_ON_WINDOWS = {
    "os": _like(os, lambda name: name not in POSIX_OS, name="nt"),
    "signal": _like(signal, WINDOWS_SIGNAL.__contains__),
    "psutil": _like(psutil, bool, WINDOWS=True, POSIX=False, LINUX=False, BELOW_NORMAL_PRIORITY_CLASS=BELOW_NORMAL),
}
_real_import = builtins.__import__


def _import(name, globals=None, locals=None, fromlist=(), level=0):
    if (globals or {}).get("__name__", "").startswith(("chemoserve", "chemosolve")):
        if name in POSIX_MODULES:
            raise ModuleNotFoundError(f"No module named {name!r}")
        if name in _AS_ON_WINDOWS:
            return _AS_ON_WINDOWS[name]
    return _real_import(name, globals, locals, fromlist, level)


builtins.__import__ = _import
sys.modules["uvloop"] = None  # so uvicorn uses asyncio's own loop

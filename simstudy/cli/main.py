"""The `simstudy` command: its subcommands, and how it ends."""

import errno
import gc
import io
import logging
import os
import signal
import sys
import threading
from typing import Annotated

import typer

from simstudy import __version__
from simstudy.cli import own_data, report, starters, studies
from simstudy.errors import InputError, RunError

_GRACE_SECONDS = 1.5
_SMALLER_TEST = (
    "Try fewer --steps, or --exclude some columns: each category takes a column of its own."
)
_SMALLER_STUDY = "Finished work is stored; try fewer --jobs or a smaller job."

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    own_data.test,
    studies.run,
    studies.plot,
    report.report,
    studies.compare,
    studies.status,
    studies.replay,
    starters.init,
    starters.example,
):
    app.command()(command)


@app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """P-values along the lasso path for your data, and simulation studies of them."""
    if version:
        print(f"simstudy {__version__}")
        raise typer.Exit


def main() -> None:
    """Exit with 2 on bad input, 1 if valid work could not go on, and 128 + a stopping signal."""
    # Imports make many objects and no garbage; collecting among them is a fifth of start-up.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Piped results are data, and a Windows code page has no room for most names.
            is_data = stream is sys.stdout and not stream.isatty()
            stream.reconfigure(encoding="utf-8" if is_data else None, errors="backslashreplace")
    log = logging.getLogger("simstudy")
    log.addHandler(_Notes())
    log.setLevel(logging.INFO)
    log.propagate = False
    # Dask logs a traceback for a lost scheduler, which our own error reports in a line.
    logging.getLogger("distributed.client").addFilter(lambda record: not record.exc_info)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    try:
        _run()
    except (InputError, RunError) as error:
        log.error(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError:
        sys.exit(f"Error: out of memory. {_SMALLER_TEST if _is_test() else _SMALLER_STUDY}")
    except OSError as error:
        _stop_writing(error)
    finally:
        if _signals:
            _exit_now()
        gc.freeze()


def _is_test() -> bool:
    return sys.argv[1:2] == ["test"]


def _run() -> None:
    try:
        app(prog_name="simstudy")
    finally:
        if sys.stdout and not _signals:
            sys.stdout.flush()  # here, where a failure can still be explained


def _stop_writing(error: OSError) -> None:
    """Explain a full disk or a closed pipe. Our own files have their own messages."""
    if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EPIPE):
        raise error
    # Python flushes once more as it exits, and would report the failure again.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if error.errno == errno.EPIPE:  # a reader such as `head` has seen enough
        sys.exit(1)
    sys.exit(
        f"Error: cannot write {error.filename or 'the output'}: {error.strerror}. "
        "Make room, or send it elsewhere, and run the command again."
    )


class _Notes(logging.Handler):
    """Looks standard error up each time, so that notes print above a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


_signals: list[int] = []


def _stop(number: int, frame: object) -> None:
    """Unwind, to stop workers and free the terminal; every write is atomic, so a timer backs it."""
    if not _signals:
        _signals.append(number)
        threading.Timer(_GRACE_SECONDS, _exit_now).start()
        raise KeyboardInterrupt


def _exit_now() -> None:
    resume = "" if _is_test() else " Finished draws are stored; run the command again to resume."
    os.write(2, f"Stopped.{resume}\n".encode())
    os._exit(128 + _signals[0])

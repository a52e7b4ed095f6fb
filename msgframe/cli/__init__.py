"""The `msgframe` command. Nothing heavy is imported until a command needs it."""

import gc
import os
import re
import signal
import sys

from msgframe.errors import MsgframeError, UsageError

FAILED, WRONG_CALL, INCOMPLETE, INTERRUPTED = 1, 2, 3, 130


def main() -> None:
    """Run the command line, ending any expected error with one sentence."""
    # One short run makes few cycles, and collections would only rescan the imports.
    gc.disable()
    # Ending by exception removes the temporary files, which hold log text.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    from msgframe.cli.app import app

    try:
        try:
            app(sys.argv[1:])
        finally:
            sys.stdout.flush()
            gc.freeze()
    except BrokenPipeError:
        _end_quietly()
    except SystemExit as stop:
        # Rich turns a closed pipe into status 1.
        if isinstance(stop.__context__, BrokenPipeError):
            _end_quietly()
        raise
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except (MsgframeError, re.error, OSError) as error:
        from msgframe.display.text import printable_line

        print(f"msgframe: {printable_line(str(error))}", file=sys.stderr)
        sys.exit(WRONG_CALL if isinstance(error, UsageError | re.error) else FAILED)


def _end_quietly() -> None:
    """Stop because the reader of our output did, as `head` does."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(0)

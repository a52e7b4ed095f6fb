"""The `msgframe` command. Nothing heavy is imported until a command needs it."""

import os
import re
import sys

from msgframe.errors import MsgframeError, UsageError

FAILED, WRONG_CALL = 1, 2


def main() -> None:
    """Run the command line, ending any expected error with one sentence."""
    from msgframe.cli.app import app

    try:
        try:
            app(prog_name="msgframe")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        end_quietly()
    except (MsgframeError, re.error, OSError) as error:
        from msgframe.display.text import printable_line

        print(f"msgframe: {printable_line(str(error))}", file=sys.stderr)
        sys.exit(WRONG_CALL if isinstance(error, UsageError | re.error) else FAILED)


def end_quietly() -> None:
    """Stop because the reader of our output did, as `head` does."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(0)

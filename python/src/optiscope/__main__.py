"""`python -m optiscope FILE` opens a recording or a scene in the browser."""

import argparse
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from .server import Server


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m optiscope", description="Opens a recording or a scene in the browser."
    )
    parser.add_argument("file", type=Path, help="a recording, a scene, or any file the site reads")
    parser.add_argument("--port", type=int, default=0, help="by default, any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    arguments = parser.parse_args()
    try:
        server = Server(arguments.file, arguments.port)
    except (OSError, OverflowError) as error:
        parser.error(str(error))
    with server, suppress(KeyboardInterrupt):
        print(f"Optiscope is at {server.address}\nPress Ctrl+C to stop.", flush=True)
        if not arguments.no_browser:
            # Opening a text browser blocks until it has been closed.
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.serve_forever()


if __name__ == "__main__":
    main()

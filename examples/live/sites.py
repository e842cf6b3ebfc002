"""Serves each folder of this example as a site of its own, on loopback."""

import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8400
SITES = {"author": "127.0.0.1", "alfa": "127.0.0.2", "beta": "127.0.0.3", "gama": "127.0.0.4", "library": "127.0.0.5"}

if __name__ == "__main__":
    for name, address in SITES.items():
        server = ThreadingHTTPServer(
            (address, PORT), partial(SimpleHTTPRequestHandler, directory=Path(__file__).parent / name)
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.stdout.write(f"Open http://127.0.0.1:{PORT}/prices.html and /references.html. Ctrl-C ends the sites.\n")
    try:
        threading.Event().wait()
    except KeyboardInterrupt:
        sys.exit()

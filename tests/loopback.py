"""The base of the tests' servers."""

import threading
from http.server import ThreadingHTTPServer


class Loopback:
    """Serves on a free loopback port inside a `with` block. A handler finds this object at `self.server.owner`."""

    def __init__(self, handler):
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.server.owner = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

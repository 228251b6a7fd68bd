"""File servers that know nothing of pagelm, on loopback, with a site's folder under a sub-path."""

import functools
import os
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SUB_PATH, SUB_URL = "team/my tools", "team/my%20tools/"

# The settings of Debian's nginx.conf, with its paths moved into the test's folder.
_NGINX_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
  sendfile on;
  tcp_nopush on;
  include /etc/nginx/mime.types;
  default_type application/octet-stream;
  access_log access.log;
  gzip on;
  {temporary_paths}
  server {{ listen 127.0.0.1:{port}; root "{root}"; }}
}}
"""


class PlainHost(ThreadingHTTPServer):
    """Python's own. It drops every request while `is_down`, and holds each until `is_awake`."""

    request_queue_size = 128

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), functools.partial(_Handler, directory=root))
        self.is_down = False
        self.is_awake = threading.Event()
        self.is_awake.set()
        self.refused = set()
        self.requested = []
        self.folder = root / SUB_PATH
        self.url = f"http://127.0.0.1:{self.server_port}/{SUB_URL}"


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.is_awake.wait()
        if self.path.removeprefix(f"/{SUB_URL}") in self.server.refused:
            self.send_error(403)
        elif not self.server.is_down:
            self.server.requested.append(self.path.removeprefix(f"/{SUB_URL}"))
            super().do_GET()

    def guess_type(self, path):
        """As nginx does, so that every test shows that a build can do without .mjs."""
        return "application/octet-stream" if path.endswith(".mjs") else super().guess_type(path)

    def log_message(self, *_):
        pass


def debian_program(package):
    """The program of that name, installed first if it is missing and this user may."""
    search = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    if not shutil.which(package, path=search) and shutil.which("apt-get") and os.geteuid() == 0:
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for command in (["update"], ["install", "-y", "--no-install-recommends", package]):
            subprocess.run(["apt-get", "-qq", *command], env=quiet, check=True)
    if not (found := shutil.which(package, path=search)):
        raise FileNotFoundError(f"This test needs Debian's {package}. Install it with apt-get.")
    return found


@contextmanager
def nginx(root: Path, workspace: Path):
    """Gives the URL of `root / SUB_PATH`."""
    kinds = ("client_body", "fastcgi", "proxy", "scgi", "uwsgi")
    paths = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    config = workspace / "nginx.conf"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    config.write_text(_NGINX_CONFIG.format(temporary_paths=paths, port=port, root=root))
    command = [debian_program("nginx"), "-p", workspace, "-c", config, "-e", "stderr"]
    with subprocess.Popen(command) as server:
        try:
            while not (workspace / "nginx.pid").exists():  # It is written once the port is open.
                assert server.poll() is None, "nginx did not start."
            yield f"http://127.0.0.1:{port}/{SUB_URL}"
        finally:
            server.terminate()

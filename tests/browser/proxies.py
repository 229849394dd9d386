"""What can stand between a browser and the app. Each listens on loopback only."""

import shutil
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress

import anndata
import numpy as np
import psutil

from tests.browser.driver import eventually

NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate cert.pem;
        ssl_certificate_key key.pem;
        location {prefix} {{
            proxy_http_version 1.1;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection upgrade;
            {rules}
        }}
    }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def listening(process):
    """The addresses on which a process and its children listen."""
    family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
    found = set()
    for each in family:
        with suppress(psutil.NoSuchProcess):
            found |= {tuple(one.laddr) for one in each.net_connections() if one.status == "LISTEN"}
    return found


@contextmanager
def program(command, port, **options):
    """Run a server until the block ends, and leave none of its processes behind."""
    process = subprocess.Popen(list(map(str, command)), **options)
    try:
        eventually(lambda: process.poll() is not None or ("127.0.0.1", port) in listening(process))
        assert process.poll() is None, f"{command[0]} did not start"
        yield process
    finally:
        children = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        process.terminate()
        process.wait(60)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()


def nginx(folder, port, prefix, rules):
    """HTTPS with a self-signed certificate. `rules` say where requests below `prefix` go."""
    certify = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab.localhost -keyout key.pem -out cert.pem"
    )
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    (folder / "nginx.conf").write_text(NGINX.format(port=port, prefix=prefix, rules=rules))
    binary = shutil.which("nginx") or "/usr/sbin/nginx"
    return program([binary, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port)


@contextmanager
def forwarded(port):
    """Another port that passes bytes to and from `port`, as `ssh -L` does."""

    def relay(source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    class Connection(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as far:
                threading.Thread(target=relay, args=(self.request, far), daemon=True).start()
                relay(far, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Connection) as near:
        near.daemon_threads = True
        threading.Thread(target=near.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield near.server_address[1]
        finally:
            near.shutdown()


def a_large_file_goes_up_and_comes_back(tab, folder):
    """Both ways it is larger than the 10 MiB that Jupyter lets through in one message."""
    counts = np.random.default_rng(0).integers(1, 1 << 24, (2400, 2000)).astype(np.float32)
    anndata.AnnData(counts).write_h5ad(folder / "large.h5ad")
    tab.go("Data").upload("Upload files from this computer…", folder / "large.h5ad")
    path = tab.go("Export").type("Cells or %", 2000).download("Sketch as h5ad", folder)
    sketch = anndata.read_h5ad(path)
    assert path.stat().st_size > 10 << 20 and sketch.n_obs == 2000
    assert np.array_equal(sketch.to_df(), counts[sketch.obs_names.astype(int)])

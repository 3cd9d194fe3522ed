"""Puts the fleetprof that is installed in a root to work, on real JAX workers.

It is a program of its own so that it can run in a network that has only loopback.
"""

import argparse
import http.server
import json
import ssl
import subprocess
import sys
import threading
from pathlib import Path

from tools.jobs import running_job
from tools.package.metadata import VERSION
from tools.release.readme import check_viewer, run_examples
from tools.release.root import Root
from tools.release.shell import CheckFailedError, Shell, expect


def check_names(shell: Shell) -> None:
    expect(shell.run("fleetprof --version") == f"fleetprof {VERSION}\n", "the version is right")
    # With no command, only the alias succeeds.
    expect("capture" in shell.run("xprofiler"), "xprofiler prints the help")


def check_create(shell: Shell, hosts: list[str]) -> None:
    shell.run("xprofiler create -l ~/logs -n trial")
    (instance,) = json.loads(shell.run("fleetprof list -z local --json"))
    check_viewer(instance["url"], hosts)
    shell.run("fleetprof delete -n trial -q")

    # What `create` stages for a VM or a pod.
    shell.run("fleetprof bundle -o /tmp/bundle.tar.gz && tar -xzf /tmp/bundle.tar.gz -C /srv")
    expect(hosts[0] in shell.run("/srv/bin/fleetprof report ~/logs --json"), "the bundle reports")
    notices = shell.run("cat /srv/NOTICES.txt")
    expect("has no notice" not in notices, "the bundle has every notice")
    for library in shell.run("ls /srv/lib").split():
        expect(library in notices, f"the bundle's notices name {library}")


def check_children(shell: Shell) -> None:
    show = "env | grep -v -e ^_= -e ^SHLVL= | sort; env --list-signal-handling true 2>&1"
    job = f"bash -c '({show}) >/tmp/child'"
    shell.run(f"mkdir /tmp/job && fleetprof collect /tmp/job -l /tmp/out -- {job}")
    changed = set(shell.run("cat /tmp/child").splitlines()) ^ set(shell.run(show).splitlines())
    expect(not changed, f"a child gets the caller's environment and signals, but for {changed}")


class EmptyBucket(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200 if self.path.partition("?")[0].endswith("/o") else 404)
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *_: object) -> None:
        pass


def check_certificates(root: Root) -> None:
    """The store is found at Red Hat's path, which the libcurl in the package has never heard of."""
    if (debian := root.path("/etc/ssl/certs")).exists():
        debian.rename(debian.with_name("certs.moved"))
    key, certificate = root.path("/tmp/key.pem"), root.path("/tmp/certificate.pem")
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=trial"]
    make += [
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-keyout",
        str(key),
        "-out",
        str(certificate),
    ]
    subprocess.run(make, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    with http.server.HTTPServer(("127.0.0.1", 0), EmptyBucket) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        line = f"NO_GCE_CHECK=true STORAGE_EMULATOR_HOST=https://127.0.0.1:{server.server_port} "
        line += "fleetprof sessions gs://bucket"
        refusal = root.shell.run(line, fails=True)
        expect("no CA certificates" in refusal, f"the cause is named: {refusal}")
        root.shell.run("install -D /tmp/certificate.pem /etc/pki/tls/certs/ca-bundle.crt")
        root.shell.run(line)
        server.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("holder", type=int)
    parser.add_argument("--examples-only", action="store_true")
    options = parser.parse_args()
    root = Root(options.folder, options.holder)

    with running_job("jax_train", (0.002, 0.022)) as workers:
        ran = run_examples(root.shell, workers)
    expect({"capture", "report", "serve"} <= set(ran), "the README captures, reports and serves")
    if not options.examples_only:
        check_names(root.shell)
        check_create(root.shell, [worker.host_name for worker in workers])
        check_children(root.shell)
        check_certificates(root)


if __name__ == "__main__":
    try:
        main()
    except CheckFailedError as error:
        sys.exit(str(error))

"""The real etcd, kube-apiserver and kube-controller-manager, on loopback."""

import json
import ssl
import subprocess
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager, suppress

from waiting import wait_until

from tools.jobs import free_ports
from tools.paths import BUILD

PROGRAMS = BUILD / "emulators" / "kubernetes" / "bin"
ADMIN_TOKEN = "admin-token"
CONTROLLERS = (
    "deployment,replicaset,job,serviceaccount,garbagecollector,namespace,resourcequota,"
    "root-ca-cert-publisher,ttl-after-finished"
)


class ApiError(Exception):
    def __init__(self, code, text):
        super().__init__(f"HTTP {code}: {text}")
        self.code = code


class Api:
    """The API server, as its administrator."""

    def __init__(self, port, certificate):
        self.port = port
        self.url = f"https://127.0.0.1:{port}"
        self.certificate = certificate
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate)),
        )

    def open(self, method, path, body=None, timeout=120):
        kind = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {ADMIN_TOKEN}", "Content-Type": f"application/{kind}"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        try:
            return self._opener.open(request, timeout=timeout)
        except urllib.error.HTTPError as error:
            raise ApiError(error.code, error.read().decode()) from None

    def __call__(self, method, path, body=None):
        with self.open(method, path, body) as reply:
            return json.load(reply)

    def find(self, path):
        """None if there is no such object."""
        try:
            return self("GET", path)
        except ApiError as error:
            if error.code != 404:
                raise
            return None

    def token(self, namespace, account):
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        return self("POST", path, {"spec": {"expirationSeconds": 86400}})["status"]["token"]

    def kubeconfig(self, token, namespace):
        """Its one context is "test"."""
        cluster = {"server": self.url, "certificate-authority": str(self.certificate)}
        context = {"cluster": "test", "user": "test", "namespace": namespace}
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": context}],
            "current-context": "test",
        }


@contextmanager
def running_control_plane(folder):
    """Yields an Api. Each program's log is in `folder`."""
    etcd, peers, port = free_ports(3)
    subprocess.run(
        ["openssl", "ecparam", "-genkey", "-noout", "-name", "prime256v1", "-out", "accounts.key"],
        cwd=folder,
        check=True,
    )
    (folder / "tokens.csv").write_text(f"{ADMIN_TOKEN},admin,1,system:masters\n")
    with ExitStack() as stack:

        def start(program, *flags):
            log = stack.enter_context((folder / f"{program}.log").open("wb"))
            command = [PROGRAMS / program, *flags]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=folder, env={}, stdout=log, stderr=log)
            )
            stack.callback(process.kill)
            return process

        start(
            "etcd",
            "--data-dir=etcd",
            "--unsafe-no-fsync",
            f"--listen-client-urls=http://127.0.0.1:{etcd}",
            f"--advertise-client-urls=http://127.0.0.1:{etcd}",
            f"--listen-peer-urls=http://127.0.0.1:{peers}",
        )
        server = start(
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{etcd}",
            "--cert-dir=certs",
            "--bind-address=127.0.0.1",
            f"--secure-port={port}",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/20",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-account-issuer=https://test.invalid",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--kubelet-preferred-address-types=InternalIP",
            "--enable-priority-and-fairness=false",
        )

        def ready():
            assert server.poll() is None, (folder / "kube-apiserver.log").read_text()[-3000:]
            with suppress(OSError, ApiError):
                api = Api(port, folder / "certs" / "apiserver.crt")
                api.open("GET", "/readyz").close()
                return api

        api = wait_until(ready, "the API server is ready")
        (folder / "admin.json").write_text(json.dumps(api.kubeconfig(ADMIN_TOKEN, "default")))
        start(
            "kube-controller-manager",
            "--kubeconfig=admin.json",
            "--leader-elect=false",
            "--secure-port=0",
            f"--root-ca-file={api.certificate}",
            "--kube-api-qps=200",
            f"--controllers={CONTROLLERS}",
        )
        default_account = "/api/v1/namespaces/default/serviceaccounts/default"
        wait_until(lambda: api.find(default_account), "the controllers run")
        yield api

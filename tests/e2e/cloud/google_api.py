"""A stand-in for the Compute Engine and TPU APIs, which the real gcloud talks to.

It proves flags, filters, formats, request bodies and exit codes, but not that Google accepts them.
"""

import json
import re
import threading
from dataclasses import dataclass
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PROJECT = "p1"
ZONE = "us-central1-a"
OTHER_ZONE = "europe-west4-b"

P = r"/compute/v1/projects/([^/]+)"
Z = P + r"/zones/([^/]+)"
VM = Z + r"/instances/([^/]+)"
NODES = r"/v2/projects/([^/]+)/locations/([^/]+)/nodes"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    body: dict | None


def error(code, message, reason="forbidden"):
    status = {400: "INVALID_ARGUMENT", 403: "PERMISSION_DENIED", 404: "NOT_FOUND"}.get(code)
    errors = [{"message": message, "reason": reason}]
    return code, {"error": {"code": code, "message": message, "status": status, "errors": errors}}


def not_found(path):
    return error(
        404, f"The resource '{path.partition('/v1/')[2] or path}' was not found", "notFound"
    )


def metadata_of(vm):
    return {item["key"]: item["value"] for item in vm.get("metadata", {}).get("items", [])}


class GoogleApi:
    """`vms` and `tpus` map (project, zone, name) to a resource; `requests` is what was asked."""

    def __init__(self, ssh_keys="", host_key=""):
        self.ssh_keys = ssh_keys
        self.host_key = host_key
        self.vms = {}
        self.tpus = {}
        self.guest_attributes = {}
        """Maps a VM's name to {"namespace/key": value}."""
        self.machine_types = {}
        """Maps a type to the zones that have it. A type that is not here is in all zones."""
        self.sold_out = set()
        """Zones that have no machines left."""
        self.requests = []
        self._scripted = []
        self._last_operation = None
        self._routes = [
            ("GET", P, self._project),
            ("GET", P + "/aggregated/instances", self._all_vms),
            ("GET", P + "/aggregated/machineTypes", self._all_machine_types),
            ("GET", Z + "/instances", self._zone_vms),
            ("POST", Z + "/instances", self._create_vm),
            ("GET", VM, lambda request, *key: self._get(self.vms, key, request)),
            ("DELETE", VM, self._delete_vm),
            ("POST", VM + "/setLabels", self._set_labels),
            ("GET", VM + "/getGuestAttributes", self._guest_attributes),
            ("POST", Z + "/operations/[^/]+/wait", lambda *_: (200, self._last_operation)),
            ("GET", NODES, self._zone_tpus),
            ("GET", NODES + "/([^/:]+)", lambda request, *key: self._get(self.tpus, key, request)),
            ("POST", NODES + "/([^/:]+):getGuestAttributes", self._tpu_host_keys),
        ]
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add_vm(self, name, zone=ZONE, *, project=PROJECT, ip="127.0.0.1", metadata=None, **fields):
        """`ip` is where ssh goes. `fields`, such as labels or status, replace the usual ones."""
        internal_ip = fields.pop("internal_ip", ip)
        items = [{"key": key, "value": value} for key, value in (metadata or {}).items()]
        vm = self.vms[project, zone, name] = {
            "name": name,
            "id": str(1000 + len(self.vms)),
            "zone": self._link(project, zone),
            "selfLink": self._link(project, zone, "instances", name),
            "status": "RUNNING",
            "labelFingerprint": "AAAA",
            "metadata": {"items": items},
            "networkInterfaces": [{"networkIP": internal_ip, "accessConfigs": [{"natIP": ip}]}],
        } | fields
        return vm

    def add_tpu(self, name, ips, zone=ZONE, *, project=PROJECT, internal_ips=None, **fields):
        """One worker for each of `ips`, which are where ssh goes."""
        tpu = self.tpus[project, zone, name] = {
            "name": f"projects/{project}/locations/{zone}/nodes/{name}",
            "id": str(2000 + len(self.tpus)),
            "state": "READY",
            "apiVersion": "V2",
            "networkEndpoints": [
                {"ipAddress": internal, "accessConfig": {"externalIp": external}}
                for external, internal in zip(ips, internal_ips or ips, strict=True)
            ],
        } | fields
        return tpu

    def script(self, method, path_pattern, answer):
        """`answer(request)` comes first for such requests. It may block, or return None to pass."""
        self._scripted.append((method, path_pattern, answer))

    def deny(self, method, path_pattern, permission):
        message = f"Required '{permission}' permission for 'projects/{PROJECT}'"
        self.script(method, path_pattern, lambda _: error(403, message))

    def vm_names(self):
        return sorted(name for _, _, name in self.vms)

    def changes(self):
        """The requests that change something."""
        return [r for r in self.requests if r.method != "GET" and "getGuest" not in r.path]

    def answer(self, method, target, body):
        url = urlsplit(target)
        request = Request(method, url.path, dict(parse_qsl(url.query)), json.loads(body or "null"))
        self.requests.append(request)
        for wanted, pattern, answer in self._scripted:
            if wanted == method and re.search(pattern, url.path) and (reply := answer(request)):
                return reply
        for wanted, pattern, answer in self._routes:
            if wanted == method and (match := re.fullmatch(pattern, url.path)):
                return answer(request, *match.groups())
        return not_found(url.path)

    def _link(self, project, zone, *rest):
        return "/".join([f"{self.url}/compute/v1/projects/{project}/zones/{zone}", *rest])

    def _operation(self, kind, project, zone, name, **fields):
        self._last_operation = {
            "name": "operation-1",
            "status": "DONE",
            "operationType": kind,
            "zone": self._link(project, zone),
            "targetLink": self._link(project, zone, "instances", name),
            "selfLink": self._link(project, zone, "operations", "operation-1"),
        } | fields
        return 200, self._last_operation

    def _get(self, resources, key, request):
        return (200, resources[key]) if key in resources else not_found(request.path)

    def _project(self, _, project):
        items = [{"key": "ssh-keys", "value": self.ssh_keys}]
        metadata = {"fingerprint": "AAAA", "items": items}
        return 200, {"name": project, "commonInstanceMetadata": metadata}

    def _all_vms(self, _, project):
        zones = {}
        for (owner, zone, _), vm in list(self.vms.items()):
            if owner == project:
                zones.setdefault(f"zones/{zone}", {"instances": []})["instances"].append(vm)
        return 200, {"items": zones}

    def _zone_vms(self, _, *place):
        return 200, {"items": [vm for key, vm in list(self.vms.items()) if key[:2] == place]}

    def _zone_tpus(self, _, *place):
        return 200, {"nodes": [tpu for key, tpu in self.tpus.items() if key[:2] == place]}

    def _all_machine_types(self, _, project):
        items = {}
        for name, zones in self.machine_types.items():
            for zone in zones:
                link = self._link(project, zone, "machineTypes", name)
                types = items.setdefault(f"zones/{zone}", {"machineTypes": []})["machineTypes"]
                types.append({"name": name, "zone": zone, "selfLink": link})
        return 200, {"items": items}

    def _create_vm(self, request, project, zone):
        fields = dict(request.body)
        name, machine_type = fields.pop("name"), fields["machineType"].rpartition("/")[2]
        if (project, zone, name) in self.vms:
            resource = f"projects/{project}/zones/{zone}/instances/{name}"
            return error(409, f"The resource '{resource}' already exists", "alreadyExists")
        if zone not in self.machine_types.get(machine_type, [zone]):
            message = (
                f"Invalid value for field 'resource.machineType': '{fields['machineType']}'. "
                f"Machine type with name '{machine_type}' does not exist in zone '{zone}'."
            )
            return error(400, message, "invalid")
        if zone in self.sold_out:
            message = f"The zone 'projects/{project}/zones/{zone}' does not have enough resources."
            errors = {"errors": [{"code": "ZONE_RESOURCE_POOL_EXHAUSTED", "message": message}]}
            return self._operation(
                "insert", project, zone, name, httpErrorStatusCode=503, error=errors
            )
        del fields["networkInterfaces"]
        metadata = metadata_of(fields)
        fields.pop("metadata", None)
        self.add_vm(name, zone, project=project, metadata=metadata, **fields)
        return self._operation("insert", project, zone, name)

    def _delete_vm(self, request, *key):
        if self.vms.pop(key, None) is None:
            return not_found(request.path)
        self.guest_attributes.pop(key[2], None)
        return self._operation("delete", *key)

    def _set_labels(self, request, *key):
        self.vms[key]["labels"] = request.body["labels"]
        return self._operation("setLabels", *key)

    def _guest_attributes(self, request, *key):
        items = [
            {"namespace": path.partition("/")[0], "key": path.partition("/")[2], "value": value}
            for path, value in list(self.guest_attributes.get(key[2], {}).items())
            if path.startswith(request.query.get("queryPath", ""))
        ]
        if key not in self.vms or not items:
            return not_found(request.path)
        return 200, {"queryValue": {"items": items}}

    def _tpu_host_keys(self, _, *key):
        item = {"namespace": "hostkeys", "key": "ssh-ed25519", "value": self.host_key}
        workers = len(self.tpus[key]["networkEndpoints"])
        return 200, {"guestAttributes": [{"queryValue": {"items": [item]}}] * workers}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.startswith("/batch/"):
            status, content_type, reply = 200, "multipart/mixed; boundary=part", self._batch(body)
        else:
            status, answer = self.server.api.answer(self.command, self.path, body)
            content_type, reply = "application/json", json.dumps(answer)
        try:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(reply.encode())))
            self.end_headers()
            self.wfile.write(reply.encode())
        except ConnectionError:
            pass  # A test has interrupted gcloud.

    do_GET = do_POST = do_DELETE = do_PATCH = _serve

    def _batch(self, body):
        """Each part of the request, and of the reply, holds a whole HTTP message."""
        header = f"Content-Type: {self.headers['Content-Type']}\n\n".encode()
        reply = ""
        for part in BytesParser().parsebytes(header + body).get_payload():
            head, _, content = part.get_payload().replace("\r\n", "\n").partition("\n\n")
            method, target, _ = head.split(maxsplit=2)
            status, answer = self.server.api.answer(method, target, content.strip())
            reply += f"--part\nContent-Type: application/http\nContent-ID: {part['Content-ID']}\n\n"
            reply += (
                f"HTTP/1.1 {status} -\nContent-Type: application/json\n\n{json.dumps(answer)}\n"
            )
        return reply + "--part--\n"

    def log_message(self, *_):
        pass

"""One pod's life on the stand-in's node: volumes, init containers, restarts, probes, status."""

import base64
import signal
import threading
import time

from kubernetes.containers import PROGRAMS, Container, expand
from kubernetes.control_plane import ApiError

from tools.emulators import DIRECT


def _now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def running_status(ip, ready=True):
    return {
        "phase": "Running",
        "podIP": ip,
        "podIPs": [{"ip": ip}],
        "conditions": [
            {"type": "PodScheduled", "status": "True"},
            {"type": "Ready", "status": str(ready)},
        ],
    }


class RunningPod(threading.Thread):
    """Runs until the pod has ended or `deleted` is set."""

    def __init__(self, api, pod, ip, folder, node):
        super().__init__(daemon=True)
        self.api, self.pod, self.ip, self.folder, self.node = api, pod, ip, folder, node
        self.spec = pod["spec"]
        self.namespace = pod["metadata"]["namespace"]
        self.deleted = threading.Event()
        self.grace_seconds = self.spec["terminationGracePeriodSeconds"]
        self.containers = {}
        self._reported = None
        self._states = {
            c["name"]: {
                "name": c["name"],
                "image": c["image"],
                "imageID": "",
                "ready": False,
                "restartCount": 0,
                "state": {"waiting": {"reason": "PodInitializing"}},
            }
            for c in self.spec.get("initContainers", []) + self.spec["containers"]
        }

    def run(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            self._volumes = {v["name"]: self._volume(v) for v in self.spec.get("volumes", [])}
            done = all(self._run([c], True) for c in self.spec.get("initContainers", []))
            done = done and self._run(self.spec["containers"], False)
        except ApiError as error:
            if error.code != 404:  # Its secret or account has been deleted with it.
                raise
            done = False
        finally:
            self._end_containers()
        self._report("Succeeded" if done else "Failed")

    def _run(self, specs, initial):
        """Whether all ended well."""
        restarts = self.spec["restartPolicy"] != "Never"
        for_ever = self.spec["restartPolicy"] == "Always" and not initial
        start_at = {spec["name"]: 0 for spec in specs}
        while not self.deleted.is_set():
            for spec in specs:
                name, state = spec["name"], self._states[spec["name"]]
                if start_at[name] is not None:
                    if time.monotonic() >= start_at[name] and self._start(spec):
                        start_at[name] = None
                elif (code := self._note_end(name)) is None:
                    state["ready"] = not initial and (state["ready"] or self._probe(spec))
                elif for_ever or (code and restarts):
                    state["lastState"] = state["state"]
                    state["state"] = {"waiting": {"reason": "CrashLoopBackOff"}}
                    state["restartCount"] += 1
                    start_at[name] = time.monotonic() + 2 * state["restartCount"]
            ends = [self._states[spec["name"]]["state"].get("terminated") for spec in specs]
            if all(ends):
                return not any(end["exitCode"] for end in ends)
            self._report("Pending" if initial or not self.containers else "Running")
            self.deleted.wait(0.1)
        return False

    def _note_end(self, name):
        container, state = self.containers[name], self._states[name]
        code = container.exit_code()
        if code is not None and "running" in state["state"]:
            end = {"exitCode": code, "reason": "Error" if code else "Completed"}
            specs = self.spec.get("initContainers", []) + self.spec["containers"]
            policy = next(s for s in specs if s["name"] == name)["terminationMessagePolicy"]
            end["message"] = (self.folder / f"{name}.message").read_text(errors="replace")
            if code and not end["message"] and policy == "FallbackToLogsOnError":
                end["message"] = container.log.read_text(errors="replace")[-2048:]
            state.update(ready=False, state={"terminated": end | {"finishedAt": _now()}})
        return code

    def _start(self, spec):
        state = self._states[spec["name"]]
        image = self.node.images.get(spec["image"], {})
        if image is None:
            message = f'Back-off pulling image "{spec["image"]}"'
            state["state"] = {"waiting": {"reason": "ImagePullBackOff", "message": message}}
            return False
        environment = {
            "HOSTNAME": self.spec.get("hostname", self.pod["metadata"]["name"]),
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(self.api.port),
        } | self.node.environment
        for variable in spec.get("env", []):
            environment[variable["name"]] = self._value(variable, environment)
        words = [expand(w, environment) for w in spec.get("command", []) + spec.get("args", [])]
        mounts = {path: (folder, True) for path, folder in image.get("folders", {}).items()}
        last_words = self.folder / f"{spec['name']}.message"
        last_words.write_text("")
        last_words.chmod(0o666)
        mounts[spec["terminationMessagePath"]] = (last_words, False)
        mounts[PROGRAMS] = (self.folder.parents[2] / "programs", True)
        mounts["/etc/hosts"] = (self._hosts_file(), True)
        for mount in spec.get("volumeMounts", []):
            mounts[mount["mountPath"]] = (self._volumes[mount["name"]], mount.get("readOnly"))
        self.containers[spec["name"]] = Container(
            self.folder / spec["name"],
            words if "command" in spec else image["entrypoint"] + words,
            environment,
            mounts,
            self.spec.get("securityContext", {}) | spec.get("securityContext", {}),
            spec.get("workingDir", "/"),
        )
        state["state"] = {"running": {"startedAt": _now()}}
        return True

    def _hosts_file(self):
        """Stands in for DNS and kube-proxy, where a Service's port is its pods' own."""
        services = self.api("GET", f"/api/v1/namespaces/{self.namespace}/services")["items"]
        names = [f"{service['metadata']['name']}.{self.namespace}.svc" for service in services]
        file = self.folder / "hosts"
        file.write_text("".join(f"127.0.0.1 {name}\n" for name in ["localhost", *names]))
        file.chmod(0o644)
        return file

    def _value(self, variable, environment):
        source = variable.get("valueFrom")
        if not source:
            return expand(variable.get("value", ""), environment)
        if secret := source.get("secretKeyRef"):
            return self._secret(secret["name"])[secret["key"]].decode()
        field, _, key = source["fieldRef"]["fieldPath"].partition("['")
        part, name = field.split(".")
        value = (self.pod | {"status": {"podIP": self.ip}})[part][name]
        return value[key.removesuffix("']")] if key else value

    def _secret(self, name):
        secret = self.api("GET", f"/api/v1/namespaces/{self.namespace}/secrets/{name}")
        return {key: base64.b64decode(value) for key, value in secret["data"].items()}

    def _volume(self, volume):
        files = {}
        if "secret" in volume:
            files = self._secret(volume["secret"]["secretName"])
        elif "configMap" in volume:
            path = f"/api/v1/namespaces/{self.namespace}/configmaps/{volume['configMap']['name']}"
            files = {key: text.encode() for key, text in self.api("GET", path)["data"].items()}
        elif "projected" in volume:
            files = {
                "token": self.api.token(self.namespace, self.spec["serviceAccountName"]).encode(),
                "ca.crt": self.api.certificate.read_bytes(),
                "namespace": self.namespace.encode(),
            }
        else:
            assert "emptyDir" in volume, f"the stand-in has no such volume: {volume}"
        folder = self.folder / "volumes" / volume["name"]
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o777)
        for name, content in files.items():
            (folder / name).write_bytes(content)
            (folder / name).chmod(0o644)
        return folder

    def _probe(self, spec):
        ports = {port.get("name"): port["containerPort"] for port in spec.get("ports", [])}
        try:
            for kind in spec.keys() & {"startupProbe", "livenessProbe", "readinessProbe"}:
                get = spec[kind]["httpGet"]
                port = ports.get(get["port"], get["port"])
                DIRECT.open(f"http://{self.ip}:{port}{get['path']}", timeout=10).close()
        except OSError:
            return False
        return True

    def _end_containers(self):
        deadline = time.monotonic() + self.grace_seconds
        for container in self.containers.values():
            container.signal(signal.SIGTERM)
        while any(self._note_end(name) is None for name in self.containers):
            if time.monotonic() > deadline or not self.grace_seconds:
                self.kill()
            time.sleep(0.05)

    def kill(self):
        for container in list(self.containers.values()):
            container.signal(signal.SIGKILL)

    def _report(self, phase):
        states = {
            f"{prefix}Statuses": [self._states[c["name"]] for c in self.spec.get(f"{prefix}s", [])]
            for prefix in ("initContainer", "container")
        }
        ready = all(state["ready"] for state in states["containerStatuses"])
        status = running_status(self.ip, ready) | states | {"phase": phase}
        if repr(status) != self._reported:
            self._reported = repr(status)
            path = f"/api/v1/namespaces/{self.namespace}/pods/{self.pod['metadata']['name']}"
            try:
                self.api("PATCH", f"{path}/status", {"status": status})
            except ApiError as error:
                if error.code != 404:
                    raise

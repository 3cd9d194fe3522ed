"""Which host the settings choose, with botocore as the oracle, and how it is trusted."""

import ssl
import subprocess

import botocore.session
import pytest
from botocore.loaders import Loader
from s3_scripting import ALWAYS, ROLE, Reply, ScriptedServer, TemporaryKey, save

PARTITIONS = {each["id"]: each for each in Loader().load_data("partitions")["partitions"]}
KEY = TemporaryKey("id", "secret", "token")
EMPTY_LISTING = Reply(body=b"<ListBucketResult/>")
FIPS = {"AWS_USE_FIPS_ENDPOINT": "true"}
DUAL_STACK = {"AWS_USE_DUALSTACK_ENDPOINT": "true"}

either_service = pytest.mark.parametrize("service", ["s3", "sts"])


class NotSentError(Exception):
    pass


def botocores_host(service):
    def stop(request, **_):
        raise NotSentError(request.url.split("/")[2])

    client = botocore.session.Session().create_client(
        service, aws_access_key_id=KEY.key_id, aws_secret_access_key=KEY.secret
    )
    client.meta.events.register("before-send", stop)
    with pytest.raises(NotSentError) as stopped:
        client.list_objects_v2(Bucket="logs") if service == "s3" else client.get_caller_identity()
    return str(stopped.value)


@pytest.fixture
def start_at(set_environment):
    """Sets up credentials with which the first request goes to a service."""

    def use(service):
        web_identity = {"AWS_WEB_IDENTITY_TOKEN_FILE": save("token", "jwt"), "AWS_ROLE_ARN": ROLE}
        set_environment(**(KEY.environment() if service == "s3" else web_identity))

    return use


@pytest.fixture
def https_proxy(monkeypatch, set_environment):
    """Sees which host is wanted, and refuses to connect to it, so nothing leaves loopback."""
    with ScriptedServer() as server:
        for name in ("AWS_ENDPOINT_URL", "no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        set_environment(https_proxy=server.url, HTTPS_PROXY=server.url, FLEETPROF_RETRY_SECONDS=0)
        yield server


@pytest.fixture
def our_host(fleetprof, https_proxy, start_at):
    def find(service):
        start_at(service)
        fleetprof("sessions", "s3://logs", status=1)
        (target,) = {request.target for request in https_proxy.requests}
        return target.removesuffix(":443")

    return find


def modelled_variants():
    """Each variant of each partition's last region, but for those that botocore refuses for S3."""
    variants = {"plain": {}, "fips": FIPS, "dual": DUAL_STACK, "both": FIPS | DUAL_STACK}
    for name, partition in PARTITIONS.items():
        region = max(each for each in partition["regions"] if not each.endswith("global"))
        for service in ("s3", "sts"):
            for label, variant in variants.items():
                no_fips = name == "aws-cn" and label in ("fips", "both")
                no_dual = name in ("aws-iso-e", "aws-iso-f") and label in ("dual", "both")
                if not no_fips and not no_dual:
                    yield pytest.param(service, region, variant, id=f"{service}-{region}-{label}")


@pytest.mark.parametrize(("service", "region", "variant"), list(modelled_variants()))
@pytest.mark.extended
def test_every_partition(our_host, set_environment, service, region, variant):
    set_environment(AWS_DEFAULT_REGION=region, **variant)
    assert our_host(service) == botocores_host(service)


@either_service
@pytest.mark.parametrize(
    ("profile", "variables"),
    [
        ("use_fips_endpoint = True", {}),
        ("use_fips_endpoint = true", {"AWS_USE_FIPS_ENDPOINT": "false"}),
        ("use_fips_endpoint = false", FIPS),
        ("use_dualstack_endpoint = true", {}),
        ("use_dualstack_endpoint = true", {"AWS_USE_DUALSTACK_ENDPOINT": "false"}),
        ("s3 =\n  use_dualstack_endpoint = true", {"AWS_USE_DUALSTACK_ENDPOINT": "false"}),
        ("s3 =\n  use_dualstack_endpoint = false", DUAL_STACK),
        ("", {"AWS_DEFAULT_REGION": "fips-us-west-2"}),
        ("", {"AWS_DEFAULT_REGION": "us-west-2-fips"}),
        ("endpoint_url = https://store.test", FIPS | DUAL_STACK),
    ],
)
def test_which_setting_wins(our_host, set_environment, service, profile, variables):
    save("config", f"[default]\nregion = us-east-2\n{profile}\n")
    set_environment(**variables)
    assert our_host(service) == botocores_host(service)


def test_fips_is_not_dropped_where_there_is_none(fleetprof, https_proxy, set_environment):
    set_environment(AWS_REGION="cn-north-1", **FIPS)
    assert "no FIPS endpoint in cn-north-1" in fleetprof("sessions", "s3://logs", status=1).stderr
    assert not https_proxy.requests


@pytest.fixture
def private_server(set_environment):
    """Has a certificate, ~/.aws/ca.pem, that the system does not trust."""
    key, certificate = save("key.pem", ""), save("ca.pem", "")
    make = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*make, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with ScriptedServer(tls=tls) as server:
        server.certificate = certificate
        server.on("POST", KEY.from_sts(), ALWAYS)
        server.on("list", EMPTY_LISTING, ALWAYS)
        server.on("GET", Reply(body=b"{}"), ALWAYS)
        set_environment(AWS_ENDPOINT_URL=server.url, STORAGE_EMULATOR_HOST=server.url)
        yield server


@either_service
def test_a_profiles_ca_bundle(fleetprof, private_server, start_at, service):
    start_at(service)
    assert "certificate" in fleetprof("sessions", "s3://logs", status=1).stderr
    save("config", "[default]\nca_bundle = ~/.aws/ca.pem\n")
    fleetprof("sessions", "s3://logs")
    assert private_server.requests[0].kind == ("list" if service == "s3" else "POST")


def test_the_variable_overrides_a_profiles_ca_bundle(fleetprof, private_server, set_environment):
    save("config", "[default]\nca_bundle = /missing.pem\n")
    said = fleetprof("sessions", "s3://logs", status=1).stderr
    assert "no CA certificates can be read from /missing.pem" in said
    set_environment(AWS_CA_BUNDLE=private_server.certificate)
    fleetprof("sessions", "s3://logs")


def test_amazons_ca_bundle_is_not_for_google(fleetprof, private_server, set_environment):
    set_environment(AWS_CA_BUNDLE=private_server.certificate)
    assert "certificate" in fleetprof("sessions", "gs://logs", status=1).stderr
    assert not private_server.requests
    set_environment(AWS_CA_BUNDLE="/missing.pem", CURL_CA_BUNDLE=private_server.certificate)
    fleetprof("sessions", "gs://logs")

"""Each source of credentials. MinIO checks the signatures that are made with what they give."""

import json
import shlex
import threading
import time

import pytest
from built_traces import tiny_profile
from s3_scripting import ALWAYS, KEY, MIB, ROLE, Reply, s3_error, save, xml_fields

from tools.emulators import MINIO_PASSWORD, MINIO_USER

pytestmark = pytest.mark.usefixtures("proxy", "no_key")

GOOD = f"aws_access_key_id = {MINIO_USER}\naws_secret_access_key = {MINIO_PASSWORD}\n"
BAD = "aws_access_key_id = nobody\naws_secret_access_key = hunter2hunter2\n"
ROLES_PATH = "/latest/meta-data/iam/security-credentials/"


@pytest.fixture
def web_identity(issuer, set_environment):
    token_file = save("token", "first.web.token\n")
    set_environment(
        AWS_WEB_IDENTITY_TOKEN_FILE=token_file, AWS_ROLE_ARN=ROLE, AWS_ENDPOINT_URL_STS=issuer.url
    )
    return token_file


@pytest.fixture
def container(issuer, set_environment):
    set_environment(AWS_CONTAINER_CREDENTIALS_FULL_URI=f"{issuer.url}/v1/credentials")


@pytest.fixture
def instance(issuer, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", issuer.url + "/")
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
    issuer.on("PUT", Reply(body=b"pass"), ALWAYS, lambda r: r.target == "/latest/api/token")
    issuer.on("GET", Reply(401), ALWAYS, lambda r: r.headers["x-aws-ec2-metadata-token"] != "pass")


def test_the_environment_comes_first(temporary_key, set_environment, web_identity, count_events):
    save("credentials", f"[default]\n{BAD}")
    set_environment(**{name: f"{text}\n" for name, text in temporary_key().environment().items()})
    assert count_events() == 3


def test_the_credentials_file_overrides_the_config_file(count_events):
    save("config", f"[default]\n{BAD}")
    save("credentials", f"[other]\n{BAD}[default]\n{GOOD}")
    assert count_events() == 3


def test_a_named_profile_in_named_files(proxy, temporary_key, monkeypatch, count_events):
    save("a", f"[default]\n{BAD}[my team]\n{temporary_key().settings()}")
    save("b", '[profile "my team"]\nregion = eu-north-1\n')
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/a")
    monkeypatch.setenv("AWS_CONFIG_FILE", "~/.aws/b")
    monkeypatch.setenv("AWS_PROFILE", "my team")
    assert count_events() == 3
    assert proxy.requests[-1].region == "eu-north-1"
    monkeypatch.setenv("AWS_REGION", "ap-south-1")
    assert count_events() == 3
    assert proxy.requests[-1].region == "ap-south-1"


@pytest.mark.parametrize(
    "content",
    [
        f"[default]\n{GOOD}".replace("\n", "\r\n").encode("utf-8-sig"),
        f"[default]\n{GOOD}".replace("\n", "\r\n").encode("utf-16"),
        f"# Mine\n[ default ] ; the usual\n\n; {BAD[:20]}\n" + GOOD.replace("\n", "  # why\n"),
        "[default]\n" + GOOD.replace("aws_", "\tAWS_").replace(" = ", "=").rstrip(),
        "[default]\n" + GOOD.replace("= ", '= "').replace("\n", '"\n'),
        f"[default]\ns3 =\n  max_bandwidth = 1\n{GOOD}other =\n  aws_access_key_id = nested\n",
    ],
    ids=["windows", "utf-16", "comments", "spacing", "quotes", "nested"],
)
def test_files_as_people_save_them(count_events, content):
    save("credentials", content)
    assert count_events() == 3


@pytest.mark.parametrize(
    "settings",
    ["endpoint_url = {}\n", "services = mine\n[services mine]\ns3 =\n  endpoint_url = {}/\n"],
)
def test_a_profile_names_the_endpoint(proxy, monkeypatch, count_events, settings):
    save("config", f"[default]\n{GOOD}{settings.format(proxy.url)}")
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    # No address of Amazon's can be made from this, so the test is safe if the setting is ignored.
    monkeypatch.setenv("AWS_REGION", "not_amazon")
    assert count_events() == 3


def test_the_endpoint_for_s3_overrides_the_general_one(
    proxy, issuer, set_environment, count_events
):
    save("credentials", f"[default]\n{GOOD}")
    set_environment(AWS_ENDPOINT_URL=issuer.url, AWS_ENDPOINT_URL_S3=proxy.url)
    assert count_events() == 3


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (f"[dev]\n{BAD}", "Its heading must be [profile dev]"),
        ("[profile dev]\n\nhunter2hunter2\n", "config: line 3 is neither"),
        ("[profile dev]\naws_secret_access_key = hunter2\n", "has only one of"),
        (f"[profile dev]\nrole_arn = {ROLE}\n", "no source_profile"),
        (f"[profile dev]\nrole_arn = {ROLE}\nsource_profile = dev\n", "leads back to it"),
        (f"[profile dev]\nrole_arn = {ROLE}\nmfa_serial = 1\n", "an MFA code"),
        ("[profile dev]\nsso_account_id = 1\n", "aws configure export-credentials --profile dev"),
        ("[profile dev]\ncredential_process = echo hunter2 >&2; exit 7\n", "with status 7"),
        ("[profile dev]\ncredential_process = echo hunter2\n", "did not give JSON"),
    ],
)
def test_a_profile_that_cannot_work_says_why(proxy, set_environment, failure, config, cause):
    save("config", config)
    set_environment(AWS_PROFILE="dev")
    message = failure()
    assert "no credentials that work" in message
    assert cause in message
    assert "hunter2" not in message
    assert not proxy.requests


def test_a_role_is_assumed_with_a_source_profile(proxy, count_events):
    role = f"role_arn = {ROLE}\nsource_profile = base\nexternal_id = a+b\nduration_seconds = 900\n"
    save("config", f"[default]\n{role}[profile base]\n{GOOD}")
    assert count_events() == 3
    assume, *others = proxy.requests
    assert assume.key_id == MINIO_USER
    assert assume.form.items() >= {"RoleArn": ROLE, "ExternalId": "a+b"}.items()
    assert all(request.key_id != MINIO_USER for request in others)


def test_roles_are_chained(issuer, temporary_key, set_environment, count_events):
    set_environment(AWS_ENDPOINT_URL_STS=issuer.url)
    save(
        "config",
        f"[default]\nrole_arn = {ROLE}2\nsource_profile = web\n"
        f"[profile web]\nrole_arn = {ROLE}\nweb_identity_token_file = {save('token', 'jwt')}\n",
    )
    first = temporary_key()
    issuer.on("POST", first.from_sts())
    issuer.on("POST", temporary_key().from_sts("AssumeRole"))
    assert count_events() == 3
    assert [request.form["RoleArn"] for request in issuer.requests] == [ROLE, f"{ROLE}2"]
    assert issuer.requests[1].key_id == first.key_id


def test_a_credential_process(temporary_key, count_events):
    output = save("the output", json.dumps({"Version": 1, **temporary_key().fields()}))
    save("config", f'[default]\ncredential_process = "cat" {shlex.quote(str(output))}\n')
    assert count_events() == 3


def test_web_identity_comes_before_a_profiles_key(
    issuer, web_identity, temporary_key, count_events
):
    save("credentials", f"[default]\n{BAD}")
    issuer.on("POST", Reply(503))
    issuer.on("POST", temporary_key().from_sts())
    assert count_events() == 3
    request = issuer.requests[-1]
    assert request.form.items() >= {"RoleArn": ROLE, "WebIdentityToken": "first.web.token"}.items()
    assert "authorization" not in request.headers


def test_a_refused_web_identity_is_not_shown(issuer, web_identity, failure):
    error = xml_fields(Code="InvalidIdentityToken", Message="Cannot parse first.web.token at all")
    issuer.on("POST", Reply(400, f"<ErrorResponse><Error>{error}</Error></ErrorResponse>".encode()))
    message = failure()
    assert f"cannot assume role {ROLE}" in message
    assert "Cannot parse [hidden] at all (HTTP 400 InvalidIdentityToken)" in message


def test_a_malformed_reply_from_sts(issuer, web_identity, failure):
    issuer.on("POST", Reply(body=b"<AssumeRoleWithWebIdentityResponse/>"))
    assert "the reply from STS holds no credentials" in failure()


def test_an_expired_token_is_renewed_once_for_all_threads(
    s3, proxy, issuer, web_identity, temporary_key, count_events
):
    s3.put(KEY, tiny_profile(5, 33 * MIB))
    old = temporary_key()
    issuer.on("POST", old.from_sts())
    issuer.on("POST", temporary_key().from_sts())

    later_ranges = threading.Barrier(4)

    def expire(request):
        web_identity.write_text("second.web.token")
        later_ranges.wait(30)
        return s3_error(400, "ExpiredToken")

    proxy.on(
        "GET", expire, ALWAYS, lambda r: r.key_id == old.key_id and "=0-" not in r.headers["range"]
    )
    assert count_events() == 5
    assert sum(request.key_id == old.key_id for request in proxy.seen("GET")) == 5
    tokens = [request.form["WebIdentityToken"] for request in issuer.requests]
    assert tokens == ["first.web.token", "second.web.token"]


def test_a_key_that_was_replaced_on_disk_is_picked_up(proxy, temporary_key, count_events):
    save("credentials", f"[default]\n{temporary_key().settings()}")
    proxy.on(
        "GET", lambda _: save("credentials", f"[default]\n{GOOD}") and s3_error(400, "ExpiredToken")
    )
    assert count_events() == 3
    assert proxy.requests[-1].key_id == MINIO_USER


@pytest.mark.parametrize("renewal_works", [True, False])
def test_credentials_are_renewed_before_they_expire(
    proxy, issuer, container, temporary_key, count_events, renewal_works
):
    old, new = temporary_key(), temporary_key()
    issuer.on("GET", lambda _: old.as_json(seconds=4))
    issuer.on("GET", new.as_json() if renewal_works else Reply(403))
    proxy.on("list", lambda request: time.sleep(2) or request.forward())
    assert count_events() == 3
    assert len(issuer.requests) == 2
    assert proxy.seen("GET")[0].key_id == (new if renewal_works else old).key_id


def test_container_credentials(issuer, container, temporary_key, set_environment, count_events):
    set_environment(
        AWS_CONTAINER_AUTHORIZATION_TOKEN="older",
        AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=save("token", "pod-token\n"),
    )
    issuer.on("GET", temporary_key().as_json())
    assert count_events() == 3
    (request,) = issuer.requests
    assert (request.target, request.headers["authorization"]) == ("/v1/credentials", "pod-token")


@pytest.mark.parametrize("body", [b"", b"[]", b'{"AccessKeyId": 1, "SecretAccessKey": null}'])
def test_malformed_container_credentials(issuer, container, failure, body):
    issuer.on("GET", Reply(body=body))
    assert "did not give JSON" in failure()


def test_plain_http_for_credentials_is_limited_to_known_hosts(issuer, set_environment, failure):
    other_spelling = f"http://[::ffff:127.0.0.1]:{issuer.server_port}/"
    set_environment(AWS_CONTAINER_CREDENTIALS_FULL_URI=other_spelling)
    assert "must lead to an https:// address" in failure()
    assert not issuer.requests


def test_instance_metadata(issuer, instance, temporary_key, count_events):
    issuer.on("GET", Reply(body=b"node-role\n"), when=lambda r: r.target == ROLES_PATH)
    issuer.on("GET", temporary_key().as_json(), when=lambda r: r.target == f"{ROLES_PATH}node-role")
    assert count_events() == 3
    assert "x-aws-ec2-metadata-token-ttl-seconds" in issuer.requests[0].headers


@pytest.mark.parametrize(
    ("profile", "variables", "attempts"),
    [
        ("", {}, 1),
        ("metadata_service_num_attempts = 3", {}, 3),
        ("metadata_service_num_attempts = 3", {"AWS_METADATA_SERVICE_NUM_ATTEMPTS": 2}, 2),
        ("metadata_service_timeout = 600", {"AWS_METADATA_SERVICE_TIMEOUT": 1}, 1),
    ],
)
@pytest.mark.extended
def test_a_silent_metadata_service_is_given_up_on(
    fleetprof, s3, issuer, request, set_environment, profile, variables, attempts
):
    over = threading.Event()
    request.addfinalizer(over.set)
    issuer.on("PUT", lambda _: over.wait() and None, ALWAYS)
    request.getfixturevalue("instance")
    save("config", f"[default]\n{profile}\n")
    set_environment(**variables)
    assert "hop limit" in fleetprof("sessions", s3.url, status=1, timeout=20).stderr
    assert len(issuer.requests) == attempts


def test_a_slow_or_busy_metadata_service_is_waited_for(issuer, instance, failure):
    save("config", "[default]\nmetadata_service_timeout = 30\n")
    issuer.on("GET", lambda _: time.sleep(1.5) or Reply(429))
    assert "this instance has no role" in failure()


@pytest.mark.parametrize("value", ["0", "soon"])
def test_a_metadata_timeout_that_is_no_count(issuer, instance, set_environment, failure, value):
    set_environment(AWS_METADATA_SERVICE_TIMEOUT=value)
    assert "metadata_service_timeout, must be a whole number above 0" in failure()
    assert not issuer.requests


def test_an_instance_without_a_role(instance, failure):
    assert "this instance has no role" in failure()


def test_instance_metadata_can_be_disabled(issuer, instance, set_environment, failure):
    set_environment(AWS_EC2_METADATA_DISABLED="True")
    assert "AWS_EC2_METADATA_DISABLED is set" in failure()
    assert not issuer.requests

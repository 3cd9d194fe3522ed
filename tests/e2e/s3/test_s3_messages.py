"""Each reason why a bucket cannot be used has its own words, and none holds a secret."""

import time
from email.utils import formatdate
from urllib.parse import quote

import pytest
from s3_scripting import ALWAYS, KEY, s3_error

# A path to one object starts with a HEAD, whose errors have no body.
either_path = pytest.mark.parametrize("path", ["", f"/{KEY}"], ids=["bucket", "object"])


@either_path
def test_no_credentials(proxy, no_key, failure, path):
    message = failure(path)
    assert "no credentials that work" in message
    assert "aws configure" in message
    assert "denied" not in message


@pytest.mark.parametrize(("path", "needed"), [("", "s3:ListBucket"), (f"/{KEY}", "s3:GetObject")])
def test_denied(proxy, temporary_key, set_environment, failure, path, needed):
    key = temporary_key({"Effect": "Allow", "Action": "s3:PutObject", "Resource": "arn:aws:s3:::*"})
    set_environment(**key.environment())
    message = failure(path)
    assert f"access denied: access key ...{key.key_id[-4:]} from the environment" in message
    assert f"It needs {needed}" in message


@either_path
def test_no_such_bucket(failure, path):
    assert "no such bucket" in failure(f"-misspelt{path}")


def test_unreachable(proxy, failure):
    proxy.__exit__()
    assert "is unreachable: cannot connect to 127.0.0.1" in failure()


def test_a_server_that_stays_overloaded_is_unreachable(proxy, failure):
    proxy.on("*", s3_error(503, "SlowDown"), ALWAYS)
    assert "is unreachable: the server keeps answering: Refused (HTTP 503 SlowDown)" in failure()


@either_path
@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("AWS_ACCESS_KEY_ID", "nobody-1234", "does not know access key ...1234"),
        ("AWS_SECRET_ACCESS_KEY", "not-the-secret", "the secret key is wrong"),
        ("AWS_SESSION_TOKEN", "not-a-token", "the session token of access key"),
    ],
)
def test_a_wrong_key(set_environment, failure, path, variable, value, cause):
    set_environment(**{variable: value})
    message = failure(path)
    assert cause in message
    assert value not in message


@either_path
def test_an_expired_token_that_cannot_be_renewed(proxy, failure, path):
    proxy.on("*", s3_error(400, "ExpiredToken"), ALWAYS)
    assert "from the environment has expired" in failure(path)
    assert len(proxy.requests) <= 2


def test_a_skewed_clock(proxy, failure):
    date = formatdate(time.time() + 3600, usegmt=True)
    proxy.on("*", s3_error(403, "RequestTimeTooSkewed", headers={"date": date}))
    assert "this machine's clock is 60 minutes behind the server's" in failure()


def test_an_archived_object(proxy, failure):
    proxy.on("GET", s3_error(403, "InvalidObjectState"))
    assert "restore it first" in failure()


def test_an_endpoint_without_a_scheme(proxy, set_environment, failure):
    set_environment(AWS_ENDPOINT_URL=proxy.url.removeprefix("http://"))
    assert "the endpoint URL must look like" in failure()


@pytest.mark.parametrize(
    ("status", "code"),
    [(403, "SignatureDoesNotMatch"), (403, "AccessDenied"), (400, "InvalidArgument")],
)
def test_secrets_that_an_error_echoes_are_not_shown(proxy, set_environment, failure, status, code):
    token = "IQoJ/b3+Jp" * 30
    set_environment(AWS_SESSION_TOKEN=token)

    def echo(request):
        signed = request.headers["authorization"]
        words = f"Bad '{token}', {quote(token, safe='')}, {token[:40]}... in {signed}\nGET /"
        return s3_error(status, code, words, CanonicalRequest=str(request.headers), Token=token)

    proxy.on("*", echo, ALWAYS)
    message = failure()
    assert "IQoJ" not in message
    assert proxy.requests[0].headers["authorization"][-64:] not in message

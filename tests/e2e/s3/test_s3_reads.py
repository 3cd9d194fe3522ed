"""Listings and downloads through a faulty connection to MinIO."""

import json
from dataclasses import replace

import pytest
from built_traces import tiny_profile
from s3_scripting import ALWAYS, KEY, MIB, Reply, corrupt_reply, s3_error, xml_fields


def page(*keys, token=None, encoded=True, **overrides):
    fields = {"Size": "1", "LastModified": "2026-01-02T03:04:05.000Z", "ETag": '"a"'} | overrides
    parts = [f"<Contents>{xml_fields(Key=key, **fields)}</Contents>" for key in keys]
    if token is not None:
        parts.append(xml_fields(IsTruncated="true", NextContinuationToken=token))
    if encoded:
        parts.append(xml_fields(EncodingType="url"))
    return Reply(body=f"<ListBucketResult>{''.join(parts)}</ListBucketResult>".encode())


def with_headers(headers):
    def answer(request):
        reply = request.forward()
        return replace(reply, headers=reply.headers | headers)

    return answer


def hosts(fleetprof, url):
    sessions = json.loads(fleetprof("sessions", url, "--json").stdout)
    return sorted(host for session in sessions for host in session["hosts"])


def test_a_listing_goes_on_after_empty_pages(fleetprof, s3, proxy):
    proxy.on("list", page(token="a+/= 1"))
    proxy.on("list", page("s/one.xplane.pb", token="b"))
    proxy.on("list", page(token="c"))
    proxy.on("list", page("s/two.xplane.pb"))
    assert hosts(fleetprof, s3.url) == ["one", "two"]
    tokens = [request.query.get("continuation-token") for request in proxy.seen("list")]
    assert tokens == [None, "a+/= 1", "b", "c"]


def test_keys_are_decoded_only_if_the_server_encoded_them(fleetprof, s3, proxy):
    proxy.on("list", page("s/a+b%2B%20%zz.xplane.pb", token="next"))
    proxy.on("list", page("s/c+d%20.xplane.pb", encoded=False))
    assert hosts(fleetprof, s3.url) == ["a b+ %zz", "c+d%20"]


def test_odd_keys_are_signed_as_the_server_expects(s3, count_events):
    folder = "a b+c=d%20&é?#:~*'日本"
    s3.put(f"{folder}/x +=%.xplane.pb", tiny_profile(5))
    s3.put(f"{folder}2/other.xplane.pb", tiny_profile(9))
    assert count_events(f"/{folder}") == 5
    assert count_events(f"/{folder}/x +=%.xplane.pb") == 5


def test_a_listing_and_a_look_at_one_object_agree_on_its_version(proxy, count_events):
    assert count_events() == count_events(f"/{KEY}") == 3
    assert len(proxy.seen("GET")) == 1


@pytest.mark.parametrize(
    "reply",
    [
        Reply(body=b""),
        Reply(body=b"<html>Welcome to the hotel's network</html>"),
        Reply(body=page("s/h.xplane.pb").body[:-5]),
        page(token=""),
        page(""),
        page("s/h.xplane.pb", Size="-1"),
        page("s/h.xplane.pb", ETag=""),
        page("s/h.xplane.pb", LastModified="soon"),
    ],
)
def test_a_malformed_listing_is_not_an_empty_bucket(proxy, failure, reply):
    proxy.on("list", reply)
    assert "the server's reply lacks" in failure()


@pytest.mark.parametrize(("kind", "path"), [("list", ""), ("HEAD", f"/{KEY}"), ("GET", "")])
def test_throttling_is_waited_out(proxy, count_events, kind, path):
    proxy.on(kind, Reply(429))
    proxy.on(kind, s3_error(503, "SlowDown"))
    assert count_events(path) == 3
    assert len(proxy.seen(kind)) == 3


def test_a_connection_cut_in_a_body_is_retried(proxy, count_events):
    for kind in ("list", "GET"):
        proxy.on(kind, lambda request: replace(request.forward(), cut_after=20))
    assert count_events() == 3
    assert [request.kind for request in proxy.requests] == ["list", "list", "GET", "GET"]


def test_a_corrupted_download_is_fetched_again(proxy, count_events):
    proxy.on("GET", corrupt_reply)
    assert count_events() == 3
    assert len(proxy.seen("GET")) == 2


@pytest.mark.parametrize(
    ("options", "checksum"), [({}, "MD5"), ({"ChecksumCRC32C": "4waSgw=="}, "CRC32C")]
)
def test_a_bad_checksum_is_an_error(s3, proxy, failure, options, checksum):
    s3.put(KEY, b"123456789", **options)
    proxy.on("GET", corrupt_reply, ALWAYS)
    assert f"its {checksum} checksum does not match" in failure()


@pytest.mark.parametrize(
    "headers",
    [
        {"x-amz-server-side-encryption": "aws:kms"},
        {"x-amz-server-side-encryption-customer-algorithm": "AES256"},
    ],
)
def test_the_etag_of_an_encrypted_object_is_not_taken_for_its_md5(proxy, count_events, headers):
    content, etag = tiny_profile(4), f'"{"0" * 32}"'
    proxy.on("list", page(KEY, Size=str(len(content)), ETag=etag))
    proxy.on("GET", Reply(body=content, headers=headers | {"etag": etag}))
    assert count_events() == 4


def test_a_checksum_of_parts_is_not_taken_for_that_of_the_whole(proxy, count_events):
    composite = {"x-amz-checksum-crc32c": "AAAAAA==", "x-amz-checksum-type": "COMPOSITE"}
    proxy.on("GET", with_headers(composite), ALWAYS)
    assert count_events() == 3


@pytest.mark.parametrize("honours_if_match", [True, False])
def test_an_overwrite_in_the_middle_of_a_read_gives_the_new_version(
    s3, proxy, count_events, honours_if_match
):
    s3.put(KEY, tiny_profile(5, 9 * MIB))

    def overwrite(request):
        s3.put(KEY, tiny_profile(7, 9 * MIB))
        if honours_if_match:
            return request.forward()
        newer = s3.client.get_object(Bucket=s3.name, Key=KEY, Range=request.headers["range"])
        return Reply(206, newer["Body"].read(), newer["ResponseMetadata"]["HTTPHeaders"])

    proxy.on("GET", overwrite, when=lambda request: "=0-" not in request.headers["range"])
    assert count_events() == 7
    versions = [request.headers["if-match"] for request in proxy.seen("GET")]
    assert versions[0] == versions[1] != versions[2] == versions[3]


def test_an_object_deleted_after_the_listing_is_reported(s3, proxy, failure):
    proxy.on("GET", lambda request: s3.delete(KEY) or request.forward())
    assert "does not exist" in failure()


def test_a_reply_with_another_range_is_refused(s3, proxy, failure):
    s3.put(KEY, tiny_profile(5, 9 * MIB))
    proxy.on("GET", with_headers({"content-range": "bytes 1-8388608/9999999"}))
    assert "lacks the range that was asked for" in failure()


def test_gzip_is_found_among_several_encodings(s3, proxy, count_events):
    s3.put_gzipped(KEY, tiny_profile(6))
    proxy.on("GET", with_headers({"content-encoding": "aws-chunked, GZIP"}))
    assert count_events() == 6


@pytest.mark.parametrize("status", [301, 400])
def test_a_buckets_region_is_followed_once(proxy, count_events, status):
    moved = Reply(status, headers={"x-amz-bucket-region": "eu-west-3"})
    proxy.on("*", moved, ALWAYS, when=lambda request: request.region != "eu-west-3")
    assert count_events() == 3
    assert [request.region for request in proxy.requests] == ["us-east-1", *["eu-west-3"] * 2]


def test_redirects_do_not_loop(proxy, failure):
    proxy.on("*", lambda r: Reply(301, headers={"x-amz-bucket-region": r.region + "a"}), ALWAYS)
    assert "Check AWS_REGION" in failure()
    assert len(proxy.requests) == 2


def test_requester_pays(proxy, set_environment, count_events, failure):
    denied = s3_error(403, "AccessDenied")
    proxy.on("*", denied, ALWAYS, lambda r: r.headers.get("x-amz-request-payer") != "requester")
    assert "FLEETPROF_REQUESTER_PAYS=1" in failure()
    set_environment(FLEETPROF_REQUESTER_PAYS="some-project")
    assert count_events() == count_events(f"/{KEY}") == 3


def test_a_public_bucket_needs_no_credentials(s3, proxy, no_key, count_events):
    everyone = {
        "Effect": "Allow",
        "Principal": "*",
        "Action": ["s3:ListBucket", "s3:GetObject"],
        "Resource": [f"arn:aws:s3:::{s3.name}", f"arn:aws:s3:::{s3.name}/*"],
    }
    policy = json.dumps({"Version": "2012-10-17", "Statement": [everyone]})
    s3.client.put_bucket_policy(Bucket=s3.name, Policy=policy)
    assert count_events() == 3
    assert not any("authorization" in request.headers for request in proxy.requests)

"""A folder, a GCS bucket and an S3 bucket, filled and read without fleetprof.

Each has `url`, and `environment`: the variables that fleetprof needs to reach it.
"""

import gzip
import json
import uuid
from urllib.parse import quote
from urllib.request import Request

import boto3
from botocore.config import Config

from tools.emulators import DIRECT, MINIO_PASSWORD, MINIO_USER


class Folder:
    def __init__(self, path):
        path.mkdir()
        self.path = path
        self.url = str(path)
        self.environment = {}

    def put(self, key, content):
        file = self.path / key
        if key.endswith("/"):
            file.mkdir(parents=True, exist_ok=True)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)

    def get(self, key):
        return (self.path / key).read_bytes()

    def delete(self, key):
        (self.path / key).unlink()

    def keys(self):
        return sorted(str(p.relative_to(self.path)) for p in self.path.rglob("*") if p.is_file())


class GcsBucket:
    def __init__(self, endpoint, name=None):
        self.endpoint = endpoint
        self.name = name or f"b-{uuid.uuid4().hex[:12]}"
        self.url = f"gs://{self.name}"
        self.environment = {"STORAGE_EMULATOR_HOST": endpoint}
        self._send("POST", "/storage/v1/b", json.dumps({"name": self.name}).encode())

    def put(self, key, content, query=""):
        path = f"/upload/storage/v1/b/{self.name}/o?uploadType=media&name={quote(key, safe='')}"
        self._send("POST", path + query, content)

    def put_gzipped(self, key, content):
        self.put(key, gzip.compress(content, 1), "&contentEncoding=gzip")

    def get(self, key):
        return self._send("GET", f"{self._object(key)}?alt=media")

    def delete(self, key):
        self._send("DELETE", self._object(key))

    def keys(self):
        listing = json.loads(self._send("GET", f"/storage/v1/b/{self.name}/o"))
        return sorted(item["name"] for item in listing.get("items", []))

    def _object(self, key):
        return f"/storage/v1/b/{self.name}/o/{quote(key, safe='')}"

    def _send(self, method, path, body=None):
        headers = {"Content-Type": "application/octet-stream"}
        with DIRECT.open(Request(self.endpoint + path, body, headers, method=method)) as reply:
            return reply.read()


class S3Bucket:
    def __init__(self, endpoint):
        self.endpoint = endpoint
        self.name = f"b-{uuid.uuid4().hex[:12]}"
        self.url = f"s3://{self.name}"
        self.environment = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": MINIO_USER,
            "AWS_SECRET_ACCESS_KEY": MINIO_PASSWORD,
        }
        self.client = boto3.client(
            "s3",
            endpoint_url=endpoint,
            aws_access_key_id=MINIO_USER,
            aws_secret_access_key=MINIO_PASSWORD,
            region_name="us-east-1",
            config=Config(proxies={}, request_checksum_calculation="when_required"),
        )
        self.client.create_bucket(Bucket=self.name)

    def put(self, key, content, **options):
        self.client.put_object(Bucket=self.name, Key=key, Body=content, **options)

    def put_gzipped(self, key, content):
        self.put(key, gzip.compress(content, 1), ContentEncoding="gzip")

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)

    def keys(self):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name)
        return sorted(item["Key"] for page in pages for item in page.get("Contents", []))

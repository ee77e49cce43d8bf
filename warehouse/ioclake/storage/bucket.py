"""Requests to one S3 prefix, with each failure turned into a sentence."""

import os
import random
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import boto3
import botocore.session
from botocore import exceptions
from botocore.config import Config

from ioclake.errors import IoclakeError, UsageError
from ioclake.storage.store import Entry

_HOME = re.compile(r"s3://([A-Za-z0-9._-]+)((?:/[^/]+)*)/*")
_CREDENTIALS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
_CHECKSUM_SETTINGS = ("request_checksum_calculation", "response_checksum_validation")
_CONFLICT_TRIES = 8
_ONE_REQUEST_BYTES = 64 << 20

_probed: set[tuple[str, str]] = set()


class Version(NamedTuple):
    data: bytes
    etag: str


class Bucket:
    def __init__(self, home: str) -> None:
        found = _HOME.fullmatch(home)
        if not found or {".", ".."} & set(found[2].split("/")):
            # Not quoted, as people put credentials into such addresses.
            raise UsageError(
                "IOCLAKE_HOME must look like s3://bucket/prefix, with no empty or dotted part. "
                f"The server goes in AWS_ENDPOINT_URL, and credentials in {_CREDENTIALS}."
            )
        self.name, self.location = found[1], home.rstrip("/")
        self._prefix = f"{found[2]}/"[1:]
        try:
            session = botocore.session.get_session()
            # Some providers refuse the checksums that boto3 sends by default. A bucket with Object Lock needs them.
            chosen = session.get_scoped_config()
            unset = [name for name in _CHECKSUM_SETTINGS if not (os.getenv(f"AWS_{name.upper()}") or name in chosen)]
            config = Config(connect_timeout=10, max_pool_connections=20, **dict.fromkeys(unset, "when_required"))
            self._client = boto3.Session(botocore_session=session).client("s3", config=config)
        except (exceptions.ProfileNotFound, exceptions.PartialCredentialsError) as error:
            raise UsageError(f"The AWS settings cannot be used: {error}.") from None
        except (exceptions.BotoCoreError, ValueError) as error:
            raise UsageError(
                f"The AWS settings cannot be used ({type(error).__name__}). Check the region, the configuration "
                "files, and that AWS_ENDPOINT_URL starts with http:// or https://."
            ) from None
        self._server = urlsplit(self._client.meta.endpoint_url).netloc.rpartition("@")[2]

    def get(self, key: str) -> Version:
        with self._explained(key):
            response = self._get(key)
            return Version(response["Body"].read(), response["ETag"])

    def find(self, key: str) -> Version | None:
        try:
            return self.get(key)
        except FileNotFoundError:
            return None

    def download(self, key: str, target: Path) -> None:
        with self._explained(key), target.open("wb") as file:
            shutil.copyfileobj(self._get(key)["Body"], file, 1 << 20)

    def read_range(self, entry: Entry, start: int, end: int) -> bytes:
        """Part of just this version of a file."""
        with self._explained(entry.key):
            reply = self._get(entry.key, Range=f"bytes={start}-{end - 1}", IfMatch=entry.version)
            return bytes(reply["Body"].read())

    def entry(self, key: str) -> Entry | None:
        """By listing, since a role that is limited to one prefix is not told in reply to HEAD that a key is absent."""
        return next((entry for entry in self.list(key) if entry.key == key), None)

    def upload(self, key: str, source: Path) -> Entry:
        with self._explained(key), source.open("rb") as file:
            if (size := source.stat().st_size) <= _ONE_REQUEST_BYTES:
                return Entry(key, size, self._client.put_object(**self._at(key), Body=file)["ETag"])
            self._client.upload_fileobj(file, **self._at(key))
        return next(self.list(key))

    def copy(self, source: str, key: str) -> None:
        """Copy on the server. Raises FileNotFoundError."""
        with self._explained(source):
            self._client.copy(self._at(source), **self._at(key))

    def swap(self, key: str, data: bytes, etag: str | None) -> str | None:
        """Write only if the object has this ETag or, with None, is absent. Returns the new ETag, or None if refused."""
        if written := self._put_if(key, data, etag):
            return written
        # When a reply is lost boto3 sends the write again, and the second is refused because the first arrived.
        current = self.find(key)
        return current.etag if current and current.data == data else None

    def require_conditional_writes(self, key: str) -> None:
        """Try, on a spare key, two writes that must be refused. Some servers accept the headers and ignore them."""
        if (self._server, self.location) not in _probed:
            self._put_if(key, b"probe", None)
            if self._put_if(key, b"probe", None) or self._put_if(key, b"probe", f'"{"0" * 32}"'):
                raise self._unconditional()
            _probed.add((self._server, self.location))

    def list(self, prefix: str) -> Iterator[Entry]:
        pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=self._prefix + prefix)
        with self._explained(prefix):
            entries = [
                Entry(item["Key"].removeprefix(self._prefix), item["Size"], item["ETag"])
                for page in pages
                for item in page.get("Contents", ())
                if not item["Key"].endswith("/")  # consoles make such objects to show a folder
            ]
        # Servers that keep real folders list them one by one, which is not key order.
        return iter(sorted(entries))

    def delete(self, key: str) -> None:
        with self._explained(key):
            self._client.delete_object(**self._at(key))

    def _get(self, key: str, **options: str) -> Any:
        try:
            return self._client.get_object(**self._at(key), **options)
        except exceptions.ClientError as error:
            # S3 tells that a key is absent only to those who may list the whole bucket. The others get 403.
            if _status(error) == 403 and not self.entry(key):
                raise self._absent(key) from None
            raise

    def _absent(self, key: str) -> FileNotFoundError:
        return FileNotFoundError(f"{self.location}/{key} does not exist.")

    def _at(self, key: str) -> dict[str, str]:
        return {"Bucket": self.name, "Key": self._prefix + key}

    def _put_if(self, key: str, data: bytes, etag: str | None) -> str | None:
        condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        with self._explained(key):
            for attempt in range(1, _CONFLICT_TRIES + 1):
                try:
                    return str(self._client.put_object(**self._at(key), Body=data, **condition)["ETag"])
                except exceptions.ClientError as error:
                    if _code(error) in ("PreconditionFailed", "NoSuchKey"):
                        break
                    if _code(error) == "NotImplemented":
                        raise self._unconditional() from None
                    # 409 says only that another write was under way. The next try gets a real answer.
                    if _status(error) != 409 or attempt == _CONFLICT_TRIES:
                        raise
                    time.sleep(random.uniform(0, 0.02 * 2**attempt))
        return None

    def _unconditional(self) -> UsageError:
        return UsageError(
            f"The S3 server {self._server} does not honour conditional writes (If-None-Match and If-Match), so two "
            "writers could damage the warehouse. Upgrade the server, or use another."
        )

    @contextmanager
    def _explained(self, key: str) -> Iterator[None]:
        """boto3's own messages can quote credentials, so only codes and class names are passed on."""
        try:
            yield
        except exceptions.ClientError as error:
            raise self._refusal(error, key) from None
        except exceptions.NoCredentialsError:
            raise UsageError(f"There are no credentials for {self.location}. Set {_CREDENTIALS}.") from None
        except exceptions.SSLError:
            raise UsageError(
                f"The certificate of the S3 server {self._server} cannot be verified. "
                "Set AWS_CA_BUNDLE to a file that holds its authority's certificate."
            ) from None
        except exceptions.ProxyConnectionError:
            raise IoclakeError(
                f"The proxy for the S3 server {self._server} cannot be reached, or refuses. "
                "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY."
            ) from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError) as error:
            raise IoclakeError(
                f"The S3 server {self._server} cannot be reached ({type(error).__name__}). "
                "Check AWS_ENDPOINT_URL and the network."
            ) from None
        except exceptions.BotoCoreError as error:
            raise IoclakeError(
                f"A request to {self.location} failed ({type(error).__name__}). Check the AWS settings."
            ) from None

    def _refusal(self, error: exceptions.ClientError, key: str) -> Exception:
        code = _code(error)
        if code == "NoSuchKey" or (code == "404" and key):  # a reply to HEAD has no code of its own
            return self._absent(key)
        if code == "NoSuchBucket":
            return UsageError(f"There is no bucket {self.name} on {self._server}. Make it, or correct IOCLAKE_HOME.")
        if code == "RequestTimeTooSkewed":
            return IoclakeError(f"The S3 server {self._server} finds this machine's clock too far off. Set the clock.")
        if _status(error) in (401, 403) or code.endswith("Token"):
            return UsageError(
                f"The S3 server {self._server} denies access to {self.location}/{key} ({code}). "
                f"Check {_CREDENTIALS}, and their permissions."
            )
        return IoclakeError(f"The S3 server {self._server} failed a request for {self.location}/{key} ({code}).")


def _status(error: exceptions.ClientError) -> int:
    return int(error.response["ResponseMetadata"].get("HTTPStatusCode", 0))


def _code(error: exceptions.ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code", ""))

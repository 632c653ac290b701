"""Packs batches, and unpacks their replies."""

import io
import json
import tarfile
import zipfile

from harness import form


def pairs(files):
    return files.items() if isinstance(files, dict) else files


def tar(files, compression="", **options):
    """`files` are names, or TarInfo, with their bytes."""
    body = io.BytesIO()
    with tarfile.open(fileobj=body, mode=f"w:{compression}", **options) as archive:
        for name, content in pairs(files):
            entry = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return body.getvalue()


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    body = io.BytesIO()
    with zipfile.ZipFile(body, "w", compression) as archive:
        for name, content in pairs(files):
            archive.writestr(name, content)
    return body.getvalue()


def file_parts(files):
    return [(f'name="file"; filename="{name}"', content) for name, content in pairs(files)]


def post(daemon, body, query="", headers=None):
    return daemon.request("POST", f"/v1/batch?{query}", body, headers)


def post_form(daemon, parts, query=""):
    body, headers = form(*parts)
    return post(daemon, body, query, headers)


def entries_of(reply):
    body = io.BytesIO(reply.content())
    if reply.headers["Content-Type"] == "application/zip":
        with zipfile.ZipFile(body) as archive:
            return [(entry.filename, archive.read(entry)) for entry in archive.infolist()]
    assert reply.headers["Content-Type"] == "application/x-tar"
    assert reply.body.endswith(bytes(1024))
    with tarfile.open(fileobj=body, mode="r:") as archive:
        return [(entry.name, archive.extractfile(entry).read()) for entry in archive]


class Unpacked:
    """A reply whose manifest is last, and lists exactly the other entries."""

    def __init__(self, reply, manifest="manifest.json"):
        *entries, (last_name, last) = entries_of(reply)
        assert last_name == manifest
        self.items = json.loads(last)["items"]
        self.files = dict(entries)
        self.names = [name for name, _ in entries]
        self.statuses = [item["status"] for item in self.items]
        assert len(self.files) == len(entries) and manifest not in self.files
        assert [(name, len(content)) for name, content in entries] == [
            (output["name"], output["bytes"]) for item in self.items for output in item["outputs"]]
        for item in self.items:
            assert (item["status"] == 200) == bool(item["outputs"]) == (item["error"] is None)

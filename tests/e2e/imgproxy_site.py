"""A daemon that serves a folder behind imgproxy's URLs, and the signing of those."""

import base64
import hmac
import io

import numpy as np
from PIL import Image

from harness import Daemon

KEY, SALT = "943b421c9eb07c830af81030552c8600", "520f986b998545b4785e0defbc4f3c12"


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def signature_of(text, key=KEY):
    return base64url(hmac.digest(bytes.fromhex(key), bytes.fromhex(SALT) + text.encode(), "sha256"))


def signed(path, key=KEY, prefix="/imgproxy"):
    return f"{prefix}/{signature_of(path, key)}{path}"


def signed_target(target, key=KEY):
    """Of the native API."""
    return f"{target}&signature={signature_of(target, key)}"


def opened(reply):
    return Image.open(io.BytesIO(reply.content()))


def rgba(reply):
    return np.asarray(opened(reply).convert("RGBA"), float)


class SignedSite(Daemon):
    def __init__(self, folder, settings="", **options):
        self.folder = folder
        (folder / "prismd.conf").write_text(
            f"source-root = .\nsign-key = {KEY}\nsign-salt = {SALT}\n{settings}")
        super().__init__("--config", folder / "prismd.conf", **options)

    def add(self, name, file):
        (self.folder / name).write_bytes(file)

    def get(self, options, source, method="GET", **headers):
        source = source if ":" in source else "local:///" + source
        path = f"/{options}/plain/{source}" if options else f"/plain/{source}"
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.request(method, signed(path), headers=named)

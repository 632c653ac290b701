"""Requests as Nextcloud's preview provider for imaginary builds them."""

import json
from urllib.parse import quote, urlencode

CONVERTED = ("image/svg+xml", "application/pdf", "application/illustrator")


def preview_target(media_type, width, height, crop=False, key="", webp=False, base="/imaginary"):
    as_png = media_type in ("image/gif", "image/png", *CONVERTED)
    result = "webp" if webp else "png" if as_png else "jpeg"
    first = ([{"operation": "convert", "params": {"type": result}}] if media_type in CONVERTED else
             [] if media_type == "image/heic" else [{"operation": "autorotate"}])
    last = {"operation": "smartcrop" if crop else "fit", "params": {
        "width": width, "height": height, "stripmeta": "true", "type": result,
        "norotation": "true", "quality": "80"}}
    query = {"operations": json.dumps([*first, last], separators=(",", ":")), "key": key}
    return f"{base.rstrip('/')}/pipeline?{urlencode(query, quote_via=quote)}"

"""Small, sound files of every format that is read, in their usual variants."""

import io

from PIL import Image

from heif_file import avif, framing_boxes, heic, heic_grid, heic_overlay
from images import noise, scene
from jxl_file import jxl


def saved(picture, format, **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def ordinary_files():
    pixels = scene(96, 64)
    colour, clear = Image.fromarray(pixels), Image.fromarray(noise(48, 32, 4))
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x8298: "somebody"})
    tagged = {"exif": exif.tobytes()}
    frames = {"save_all": True, "append_images": [colour.rotate(20), colour.rotate(40)]}
    tile = heic("", scene(64, 64))
    files = {
        "jpeg": saved(colour, "JPEG", **tagged),
        "jpeg-progressive": saved(colour, "JPEG", progressive=True),
        "jpeg-cmyk": saved(colour.convert("CMYK"), "JPEG"),
        "png": saved(colour, "PNG", **tagged),
        "png-palette": saved(clear.quantize(), "PNG"),
        "webp": saved(colour, "WEBP", **tagged),
        "webp-alpha": saved(clear, "WEBP"),
        "webp-lossless": saved(colour, "WEBP", lossless=True),
        "webp-animated": saved(colour, "WEBP", **frames),
        "gif": saved(colour, "GIF"),
        "gif-animated": saved(colour, "GIF", **frames),
        "tiff-pages": saved(colour, "TIFF", **frames),
        "tiff-fax": saved(colour.convert("1"), "TIFF", compression="group4"),
        "bmp": saved(colour, "BMP"),
        "bmp-palette": saved(colour.quantize(), "BMP"),
        "ico-png": saved(clear, "ICO"),
        "ico-bitmap": saved(clear, "ICO", bitmap_format="bmp"),
        "jxl": jxl("-d 1", saved(colour, "PNG")),
        "jxl-lossless": jxl("-d 0 --container=1", saved(clear, "PNG")),
        "svg": b'<svg viewBox="0 0 40 30"><path d="M2 2h30l-9 20z" opacity=".5"/></svg>',
        "avif": avif("", pixels),
        "avif-alpha": avif("-d 10", noise(48, 32, 4)),
        "avif-animated": avif("", pixels, pixels[::-1]),
        "heic": tile,
        "heic-alpha": heic("-b 10", noise(64, 64, 4, 16)),
        "heic-grid": heic_grid(tile, 2, 2, (120, 100), framing_boxes(1, 0)),
        "heic-overlay": heic_overlay(tile, (100, 80), (0, 0), (20, 10)),
    }
    for compression in "tiff_lzw", "tiff_adobe_deflate", "jpeg", "packbits":
        files[f"tiff-{compression}"] = saved(colour, "TIFF", compression=compression)
    return files

"""Makes and reads JPEG XL files with libjxl's own tools."""

import png_file
from heif_file import convert


def jxl(flags, file, name="in.png"):
    return convert("cjxl", f"-e 2 {flags}", {name: file}, "out.jxl")


def shown(file):
    return png_file.read(convert("djxl", "", {"in.jxl": file}, "out.png"))

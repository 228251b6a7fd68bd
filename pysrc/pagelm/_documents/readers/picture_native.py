"""Decodes pictures in CPython. web/readers/pictures.js is its twin."""

import io
import math

from PIL import Image, ImageOps


async def fit(
    content: bytes, media_type: str, most_width: int, most_height: int, most_pixels: int
) -> tuple[bytes, int, int]:
    try:
        picture = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    except (OSError, SyntaxError) as error:
        raise ValueError(error) from error
    if picture.mode == "I;16":  # Converting would cut its values off at 255.
        picture = picture.point(lambda value: value / 256)
    area = math.sqrt(most_pixels / picture.width / picture.height)
    scale = min(1, most_width / picture.width, most_height / picture.height, area)
    width, height = (max(1, round(side * scale)) for side in picture.size)
    picture = picture.convert("RGBA").resize((width, height))
    paper, file = Image.new("RGB", picture.size, "white"), io.BytesIO()
    paper.paste(picture, mask=picture)
    paper.save(file, media_type.removeprefix("image/"), quality=95)
    return file.getvalue(), width, height

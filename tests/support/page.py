"""The data inside a page from `hotlens html`."""

import base64
import json
import re
import zlib


def unpacked(html):
    """A page's data, by the ids of its elements."""
    elements = re.findall(r'<script type="text/plain" id="(.*?)">(.*?)</script>', html)
    return {name: json.loads(zlib.decompress(base64.b64decode(text + "=="))) for name, text in elements}

"""What the tests of reading share: a message from Nora to Sam, and the listener's clock."""

import os
import time
from contextlib import contextmanager
from functools import cache
from unittest import mock

from uptake.grammars.language import Language
from uptake.mail.reading import speakable

_language = cache(Language.load)


def read(body, subject="Plans", kind="text/plain", language="en", whole=False, head=""):
    head += "From: Nora Quill <nora@example.org>\nTo: Sam Taylor <sam@example.org>\n"
    data = f"{head}Subject: {subject}\nContent-Type: {kind}; charset=utf-8\n\n{body}".encode()
    return speakable.letter(data, _language(language), whole)


def heard(*arguments, **options):
    return " ".join(read(*arguments, **options).pieces)


def parts(subtype, *bodies):
    """Give `read` a multipart, whose parts are each written with their headers."""
    body = "".join(f"--B\n{each}\n" for each in bodies) + "--B--\n"
    return {"body": body, "kind": f"multipart/{subtype}; boundary=B"}


@contextmanager
def in_helsinki():
    try:
        with mock.patch.dict(os.environ, TZ="EET-2EEST,M3.5.0/3,M10.5.0/4"):
            time.tzset()
            yield
    finally:
        time.tzset()

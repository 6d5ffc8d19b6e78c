"""Errors as RFC 9457 problem documents."""

import re
from http import HTTPStatus
from typing import Annotated

from msgspec import Meta, Struct

_LONGEST_DETAIL = 400  # a cause may quote a value of any length
_PLACE = re.compile(r" - at `\$\.?([^`]*)`$")
_NAMED_FIELD = re.compile(r"^Object (?:missing required|contains unknown) field `([^`]*)`")


class Problem(Struct, omit_defaults=True):
    """What went wrong."""

    title: str
    status: int
    detail: str
    field: Annotated[str, Meta(description="The parameter or body field at fault, such as `n` or `[3].at`.")] = ""


class ProblemError(Exception):
    def __init__(self, status: int, detail: str, field: str = "") -> None:
        super().__init__(detail)
        self.problem = Problem(HTTPStatus(status).phrase, status, detail[:_LONGEST_DETAIL], field[:_LONGEST_DETAIL])


class UnknownArticleError(ProblemError):
    def __init__(self) -> None:
        super().__init__(404, "article_id: there is no such article, or no worker has read it yet", "article_id")


def invalid(error: Exception, within: str = "") -> ProblemError:
    """A 400 from one of msgspec's messages, which end with the place of the fault."""
    cause = _PLACE.sub("", str(error))
    parts = [found[1] for found in (_PLACE.search(str(error)), _NAMED_FIELD.match(cause)) if found]
    field = ".".join(filter(None, [within, *parts]))
    return ProblemError(400, f"{field:.100}: {cause}" if field else cause, field)

"""How the console's playground is kept apart from real readers and their results."""

from tidings.selectors import ATTRIBUTE, Truth, one_of

HEADLINE_FIELD = ATTRIBUTE + "tidings:playground"
HEADLINES = one_of(HEADLINE_FIELD, [Truth.TRUE])


def is_playground(user_id: str) -> bool:
    return user_id.startswith("playground-")

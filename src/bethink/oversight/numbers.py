"""Checks the counts that these calls take."""

from bethink.core.errors import InvalidRequestError


def whole(value: object, name: str, least: int, most: int) -> int:
    if type(value) is not int or not least <= value <= most:
        raise InvalidRequestError(f"{name} must be a whole number from {least} to {most:,}, not {value!r:.80}")
    return value

"""Credentials that show what they are, and that the public rules lack or know only at one length."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from bethink.core.redaction.finders import Finder, Span

# A key that was cut short has no END line; then its header fields and base64 lines go.
_PRIVATE_KEY = (
    r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----).)*+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"|(?:(?:\s|\\[nr])++(?:[A-Za-z-]{4,12}: [\w,.-]++|[A-Za-z0-9+/=]{16,}+))*+)"
)
# Each token's prefix, and its body.
_TOKENS = {
    r"sk-(?:ant|proj|or|svcacct|admin|lf)-": r"[\w-]{16,}",  # Anthropic, OpenAI, OpenRouter, Langfuse
    r"sk-": r"[\w-]{0,20}[A-Za-z0-9]{20}[\w-]*",
    r"[sr]k_(?:live|test)_|whsec_": r"\w{16,}",  # Stripe
    r"gh[pousr]_|github_pat_": r"\w{20,}",
    r"glpat-|GOCSPX-|dckr_[po]at_|sb_secret_|tskey-(?:auth|api|client)-|figd_|CCIPAT_|lsv2_(?:pt|sk)_": r"[\w-]{20,}",
    r"AKIA|ASIA": r"[A-Z0-9]{16}\b",  # AWS
    r"AIza|pypi-AgE|ATATT3|pcsk_|(?:xai|pplx|nvapi|tvly)-": r"[\w-]{30,}",
    r"ya29\.|hvs\.|dp\.(?:st|sa|ct)\.": r"[\w.-]{20,}",  # Google, Vault, Doppler
    r"xox[abeprs]-|xapp-\d-": r"[\w-]{10,}",  # Slack
    r"(?:hf|npm|gsk|r8|sbp|ntn|nfp|bkua|sq[upa]|secret)_": r"[A-Za-z0-9]{30,}",
    r"SG\.": r"[\w-]{16,}\.[\w-]{16,}",  # SendGrid
    r"eyJ": r"[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",  # a JSON Web Token
}
_TELEGRAM = r"(?a)(?<![\w-])(?:bot)?\d{8,10}:AA[\w-]{30,}"
# A token starts a word, also straight after a line break that is still escaped.
_WORD_START = r"(?a)(?:(?<![\w-])|(?<=\\[nt]))"


def _matches(pattern: str, text: str) -> Iterator[Span]:
    return (match.span() for match in re.finditer(pattern, text))


FINDERS = [
    Finder("private key", partial(_matches, _PRIVATE_KEY)),
    Finder(r"\d:aa", partial(_matches, _TELEGRAM)),
    *(
        Finder(rf"(?:\b|\\[nt])(?:{prefix.lower()})", partial(_matches, f"{_WORD_START}(?:{prefix}){body}"))
        for prefix, body in _TOKENS.items()
    ),
]

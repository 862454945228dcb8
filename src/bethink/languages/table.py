"""The languages whose word forms are known: each has a Snowball stemmer, rules for what that misses, or both."""

from __future__ import annotations

from typing import NamedTuple

from bethink.languages.irregular import GERMAN_PREFIXES

# The letters of each script but the Latin one, by its commonest language.
SCRIPTS = {
    "ru": "\u0400-\u052f",
    "ar": "\u0620-\u065f\u066e-\u06d3",
    "he": "\u05b0-\u05ea",
    "el": "\u0370-\u03ff",
    "hi": "\u0900-\u0963",
    "hy": "\u0531-\u0587",
    "ta": "\u0b80-\u0bd7",
}

Rule = tuple[str, str]  # a pattern and its replacement, for text without case or accents


class Language(NamedTuple):
    stemmer: str | None
    script: str | None = None  # a key of SCRIPTS; None for Latin letters
    joins_words: bool = False
    chains_endings: bool = False  # more of them than a stemmer takes off, so a word is found by its beginning too
    articles: tuple[str, ...] = ()  # written as the start of the next word, also after a preposition
    particles: tuple[str, ...] = ()  # the same, but many words just begin with these letters
    word_rules: tuple[Rule, ...] = ()  # Each gives another form of a word.
    stem_rules: tuple[Rule, ...] = ()  # Each gives another form of a stem.


_ARABIC_FORMS = (
    (r"(?<=...)(?:ات|ون|ين|ان|ة|ت(?=.))(?:ها?|ه[من]|كم?|نا|ي)?$", ""),  # plural, dual and feminine
    (r"^س?[يتن](.{3,}?)(?:ون|وا|ين|ان)?$", r"\1"),  # present and future
    (r"^ا(..)ا(.)$", r"\1\2"),  # two kinds of broken plural
    (r"^(..)و(.)$", r"\1\2"),
)
_FRENCH_FORMS = (
    (r"(?<=[eo]u)x$", ""),
    (r"(?<=...)ives?$", "if"),
    (r"(?<=...)(?<!s)(?:e?ons|ent)$", "er"),
    (r"(?<=..)(nd|rd|att)(?:re|ue?s?)$", r"\1er"),
    (r"(cri|dui|trui)(?:te?s?|s|[sv](?:ons|ez|ent|ai[st]))$", r"\1re"),
    (r"(?<=.[aou])ie(?:s|nt)?$", "yer"),
)
_GERMAN_FORMS = (
    (r"(?<=..[bghklmnrz])te(?:n|st|t)?$", "en"),
    (r"(?<=..ier)t(?:e[mnrs]?)?$", "en"),
    (r"(?<=...)um$", "en"),
    (rf"^({GERMAN_PREFIXES})?ge(.{{3,}}?)(?:e?t|en)(?:e[mnrs]?)?$", r"\1\2en"),
    (rf"^({GERMAN_PREFIXES})zu(.{{3,}}n)$", r"\1\2"),
)
_RUSSIAN_VERBS = (
    (r"(?<=.[бвмпф])лю$", "ить"),
    (r"(?<=..)у(?:ют?|е[мт]|ешь|ете)$", "овать"),
    (r"(?<=..)[ауя]тся$", "иться"),
)
_TURKISH_VERB_STEM = "(?:(?<=...)|(?<=^(?:ac|al|at|et|ic|in|ol|ye)))"
_TURKISH_VERB = r"(?:m[ae]k|[dt][iu](?:[kmn]|n[iu]z|l[ae]r)?|[iu]?yor.*|y?[ae]c[ae][kg].*|m[iu]s.*)$"
_TURKISH_CASE = r"(?:n?[dt][ae]n?(?:ki)?|[ny]?[aeiu]|n?[iu]n|y?l[ae])?"
_TURKISH_FORMS = (
    (_TURKISH_VERB_STEM + _TURKISH_VERB, ""),
    (rf"(?<=..)l[ae]r(?:[iu](?:[mn](?:[iu]z)?)?)?{_TURKISH_CASE}$", ""),
    (rf"(?<=..[aeiu])(?:s[iu]|[mn][iu]z){_TURKISH_CASE}$", ""),
    # The present tense swallows a stem's last vowel.
    (r"(?<=..)[iu]yor.*$", "a"),
    (r"(?<=..)[iu]yor.*$", "e"),
)
_FLEETING_VOWEL = (r"(?<=..)[ое]([кцнл])$", r"\1")

LANGUAGES = {
    "ar": Language(
        "arabic",
        "ar",
        articles=("ال", "وال", "فال", "بال", "كال", "لل", "وبال", "فبال", "وكال", "ولل", "فلل"),
        particles=("و", "ف", "ب", "ك", "ل", "وب", "ول", "فب", "فل"),
        word_rules=_ARABIC_FORMS,
        # The feminine ending before a pronoun, and the long vowels that change in a broken plural.
        stem_rules=((r"(?<=...)ت$", ""), (r"(?<=.)[اوي](?=.)", "")),
    ),
    "bg": Language("russian", "ru", word_rules=((r"(?<=...)(?:ът|ят|та|то|те)$", ""),)),
    "ca": Language("catalan"),
    "cs": Language("czech"),
    "da": Language("danish", joins_words=True),
    "de": Language("german", joins_words=True, word_rules=_GERMAN_FORMS, stem_rules=((r"(?<=....)[st]$", ""),)),
    "el": Language("greek", "el"),
    "es": Language("spanish", stem_rules=((r"z$", "c"), (r"(?<=..)qu$", "c"))),
    "et": Language("estonian", joins_words=True),
    "eu": Language("basque"),
    "fa": Language("persian", "ar"),
    "fi": Language("finnish", joins_words=True, stem_rules=((r"([kpt])\1$", r"\1"), (r"(?<=...[uy])ks$", "s"))),
    "fr": Language("french", word_rules=_FRENCH_FORMS, stem_rules=((r"(?<=..)ail$", "al"),)),
    "ga": Language("irish"),
    "he": Language(
        None,
        "he",
        articles=("ה", "וה", "שה", "מה", "כשה", "ומה", "ושה"),
        particles=("ו", "ב", "כ", "ל", "מ", "ש", "וב", "ול", "וכ", "ומ", "וש", "שב", "של", "שמ", "כש"),
        stem_rules=((r"(?<=...)(?:ימ|ות|ה|ת)$", ""),),
    ),
    "hi": Language("hindi", "hi"),
    "hu": Language("hungarian", joins_words=True),
    "hy": Language("armenian", "hy"),
    "id": Language("indonesian"),
    "it": Language("italian"),
    "lt": Language("lithuanian"),
    "ne": Language("nepali", "hi"),
    "nl": Language("dutch", joins_words=True),
    "no": Language("norwegian", joins_words=True),
    "pl": Language("polish"),
    "pt": Language("portuguese", word_rules=((r"[oa]es$", "ao"), (r"(?<=..[aeo])is$", "l"), (r"ns$", "m"))),
    "ro": Language("romanian"),
    "ru": Language("russian", "ru", word_rules=_RUSSIAN_VERBS, stem_rules=(_FLEETING_VOWEL,)),
    "sr": Language("serbian"),
    "sv": Language("swedish", joins_words=True),
    "ta": Language("tamil", "ta"),
    "tr": Language("turkish", chains_endings=True, word_rules=_TURKISH_FORMS),
    "uk": Language("russian", "ru", word_rules=((r"(?<=...)(?:ів|і|ові|еві)$", ""),), stem_rules=(_FLEETING_VOWEL,)),
}

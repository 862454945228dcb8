"""What LaTeX's commands mean for the text. In a signature, `[` is an optional argument and `{` a required one."""

from __future__ import annotations

import functools

from pylatexenc.latex2text import get_default_latex_context_db

from bethink.readers.extraction import LINE, PARAGRAPH, SPACE


def _each(names: str, value: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), value)


SECTIONS = {"part": 1, "chapter": 2, "section": 3, "subsection": 4, "subsubsection": 5, "paragraph": 6}
SECTIONS |= {"subparagraph": 7, "frametitle": 8}

# Shown although they stand in the preamble.
FRONT_MATTER = frozenset({"title", "subtitle", "author", "date", "affil", "affiliation", "keywords", "abstract"})

# The leading arguments that are not text. Any that follow them are.
HIDDEN_ARGUMENTS = {
    **_each("label ref eqref pageref autoref cref Cref vref nameref index glossary nocite input include", "{"),
    **_each("bibliography bibliographystyle pagestyle thispagestyle pagenumbering graphicspath linespread", "{"),
    **_each("vspace hspace phantom hphantom vphantom cline noalign arabic roman alph stepcounter ding", "{"),
    **_each("hypertarget hyperlink hypersetup lstset tikzset pgfplotsset sisetup geometry newlength newcounter", "{"),
    **_each("selectlanguage foreignlanguage enlargethispage theoremstyle usetikzlibrary rowcolors tag", "{"),
    **_each("documentclass usepackage RequirePackage includegraphics includepdf lstinputlisting bibitem", "[{"),
    **_each("color textcolor colorbox pagecolor rowcolor cellcolor parbox scalebox rotatebox captionsetup", "[{"),
    **_each("addbibresource mintinline raisebox tikz cmidrule", "[{"),
    **_each("setlength addtolength setcounter addtocounter let multicolumn multirow resizebox fontsize", "{{"),
    **_each("DeclareMathOperator numberwithin markboth", "{{"),
    **_each("definecolor addcontentsline DeclarePairedDelimiter", "{{{"),
    **_each("newenvironment renewenvironment", "{[[{{"),
    "newtheorem": "{[{[",
    "newcolumntype": "{[{",
    "rule": "[{{",
}
ENVIRONMENT_ARGUMENTS = {
    **_each("tabular longtable array tabu longtabu subfigure subtable thebibliography multicols alignat", "[{"),
    **_each("tabularx tabulary tabular* list", "{[{"),
    **_each("figure table itemize enumerate description algorithm algorithmic tabu* frame", "["),
    **_each("spacing otherlanguage adjustbox column", "{"),
    **_each("wrapfigure wraptable", "[{[{"),
    "minipage": "[[[{",
}
TABLES = frozenset({"tabular", "tabularx", "tabulary", "longtable", "tabu", "longtabu", "supertabular", "xtabular"})
DRAWINGS = frozenset({"tikzpicture", "pgfpicture", "picture", "pspicture", "filecontents"})
DISPLAYED_MATH = frozenset({"equation", "align", "alignat", "eqnarray", "gather", "multline", "displaymath"})
WITHIN_MATH = frozenset({"array", "cases", "aligned", "split", "matrix", "pmatrix", "bmatrix", "vmatrix", "math"})

GAPS = {
    **_each("par item bibitem caption", PARAGRAPH),
    **_each("\\ newline linebreak tabularnewline", LINE),
    **_each("quad qquad space enspace hfill hspace newblock and , ; : >", SPACE),
    **dict.fromkeys(" \n\t", SPACE),
}
SIGNS = {"---": "—", "--": "–", "``": "“", "''": "”"}
ACCENTS = {"`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", "=": "\u0304", "u": "\u0306", ".": "\u0307"}
ACCENTS |= {'"': "\u0308", "r": "\u030a", "H": "\u030b", "v": "\u030c", "d": "\u0323", "c": "\u0327", "k": "\u0328"}

_SYMBOLS = {name: name for name in ("TeX", "LaTeX", "BibTeX", "min", "max", "log", "ln", "exp", "lim", "det", "mod")}
_SYMBOLS |= {"bmod": "mod", "lVert": "‖", "rVert": "‖", "lvert": "|", "rvert": "|", "textunderscore": "_"}
_SYMBOLS |= {"land": "∧", "lor": "∨", "le": "≤", "ge": "≥", "ne": "≠", "neq": "≠", "%": "%", "-": "", "today": ""}


@functools.cache
def symbol(name: str) -> str | None:
    """The characters that a command without arguments stands for."""
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    replacement = getattr(_symbol_table().get_macro_spec(name), "simplify_repl", None)
    return replacement.strip() or None if isinstance(replacement, str) and "%" not in replacement else None


_symbol_table = functools.cache(get_default_latex_context_db)

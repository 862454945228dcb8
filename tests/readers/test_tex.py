import pytest

from support.documents import chunks, read, text_of

PAPER = r"""\documentclass[11pt]{article}
\usepackage{amsmath}
\newcommand{\sys}{Bethink}
\newcommand{\topic}[2]{\section{#1}\label{#2}}
\title{On \sys}
\begin{document}
\maketitle
\topic{Results}{sec:results}
% a private remark
\sys{} is \emph{50\% faster} % than what?
than before~\cite[p.~3]{knuth}.

\subsection*{Method}
\begin{verbatim}
x = 100 % \kept
\end{verbatim}
\end{document}
"""


def test_a_paper_gives_its_words_with_true_lines():
    assert read("a.tex", PAPER).title == "On Bethink"
    assert [(chunk.text, chunk.headings, chunk.location.lines) for chunk in chunks("a.tex", PAPER)] == [
        ("On Bethink", (), (5, 5)),
        ("Results\n\nBethink is 50% faster than before [knuth].", ("Results",), (8, 11)),
        ("Method\n\nx = 100 % \\kept", ("Results", "Method"), (13, 15)),
    ]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"G\"odel, Erd\H{o}s, na\"{\i}ve, Stra\ss e", "Gödel, Erdős, naïve, Straße"),
        (r"``a''---b", "“a”—b"),
        (r"$\alpha \leq \frac{x+1}{2}$ or $\sim 5mm$", "α ≤ (x+1)/2 or ∼ 5mm"),
        (
            r"see \url{http://a.org/x%20y} or \href{http://b.org/%7E}{this}",
            "see http://a.org/x%20y or this (http://b.org/~)",
        ),
        (r"a\footnote{Aside.} \verb|\b %| \unknown[option]{kept}", "a (Aside.) \\b % kept"),
        (r"\begin{tabular}{l|r} a & b \\ \hline c & d \end{tabular}", "a | b\nc | d"),
        (r"a \iffalse b \fi\vskip 2pt\begin{comment}c\end{comment}\begin{tikzpicture}\draw;\end{tikzpicture}", "a"),
        (r"\textbf{never closed \label{nor this", "never closed nor this"),
        (r"\def\a{\a\a\a\a\a\a\a\a\a\a}\a still here", "still here"),
    ],
)
def test_commands_become_the_text_that_they_print(source, text):
    assert text_of("a.tex", source) == text


def test_a_part_of_a_paragraph_has_its_own_lines_and_bytes():
    data = "\r\n".join(f"Line {number} is \\emph{{très}} short. % no" for number in range(1, 31)).encode()
    for chunk in chunks("a.tex", data, size=30):
        numbers = [int(word) for word in chunk.text.split() if word.isdigit()]
        assert chunk.location.lines == (numbers[0], numbers[-1])
        assert text_of("a.tex", data[slice(*chunk.location.bytes)]) == chunk.text

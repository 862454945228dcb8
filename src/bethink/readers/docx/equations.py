"""Word's equations, written on one line so that fractions, powers and roots keep their form."""

from __future__ import annotations

from bethink.readers.inline import grouped
from bethink.readers.package import Element, attribute, local_name


def equation(element: Element | None) -> str:
    if element is None or (name := local_name(element)) in ("del", "moveFrom") or name.endswith("Pr"):
        return ""

    def part(child: str) -> str:
        return equation(element.find(f"{{*}}{child}"))

    def marked(mark: str, child: str) -> str:
        return mark + grouped(text) if (text := part(child)) else ""

    def setting(child: str, default: str) -> str:
        value = attribute(element.find(f"{{*}}{name}Pr/{{*}}{child}"), "val")
        return default if value is None else value

    def each(child: str) -> list[str]:
        return list(map(equation, element.iterchildren(f"{{*}}{child}")))

    match name:
        case "t":
            return element.text or ""
        case "f" if setting("type", "bar") == "noBar":
            return f"{part('num')}, {part('den')}"
        case "f":
            return _set_apart(element, f"{grouped(part('num'))}/{grouped(part('den'))}")
        case "sSup" | "sSub" | "sSubSup":
            return _set_apart(element, grouped(part("e")) + marked("_", "sub") + marked("^", "sup"), before=False)
        case "sPre":
            return f"{marked('_', 'sub')}{marked('^', 'sup')} {part('e')}"
        case "rad" if part("deg").strip() not in ("", "2"):
            return f"({part('e')})^(1/{grouped(part('deg'))})"
        case "rad":
            return _set_apart(element, marked("√", "e"), before=False)
        case "nary":
            return f"{setting('chr', '∫')}{marked('_', 'sub')}{marked('^', 'sup')} {part('e')}"
        case "limLow" | "limUpp":
            return part("e") + marked("_" if name == "limLow" else "^", "lim")
        case "func":
            return f"{part('fName')} {part('e')}"
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(each("e")) + setting("endChr", ")")
        case "acc" | "bar":
            return part("e") + (setting("chr", "\u0302") if name == "acc" else "\u0305")
        case "m" | "eqArr" | "oMathPara":
            return "; ".join(each("mr") + each("e") + each("oMath"))
        case "mr":
            return ", ".join(each("e"))
    return "".join(map(equation, element.iterchildren("{*}*")))


def _set_apart(element: Element, text: str, *, before: bool = True) -> str:
    """From a letter or a digit beside it, or 1½ would read as 11/2."""
    previous, following = (
        "" if each is None else "".join(map(str, each.itertext())).strip()
        for each in (element.getprevious(), element.getnext())
    )
    return " " * (before and previous[-1:].isalnum()) + text + " " * following[:1].isalnum()

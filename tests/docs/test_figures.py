"""Each figure of the README's evidence is tied to the statement that measures it."""

import re
from operator import eq

import pytest

from tests.docs.pages import text
from tests.reference import ROOT

NUMBER = r"\d+(?:[.,]\d+)*|\b(?:tenth|fifth|quarter|third|half)\b"
FRACTIONS = {"tenth": 1 / 10, "fifth": 1 / 5, "quarter": 1 / 4, "third": 1 / 3, "half": 1 / 2}


def about(stated, measured):
    """The measurement, rounded to one digit."""
    return stated == float(f"{measured:.1g}")


def about_in_seconds(stated, milliseconds):
    return about(stated, milliseconds / 1000)


def over(stated, measured):
    """The measurement, rounded down to one digit."""
    digits = str(int(measured))
    return stated == int(digits[0]) * 10 ** (len(digits) - 1)


# The README's words, how they follow from the measurement, and its page and words. # stands for the figure.
CLAIMS = [
    ("verdict finds # of", eq, "validation", r"two labelled states \| \d+ \| # \|"),
    ("of # changes", eq, "validation", r"two labelled states \| # \|"),
    ("RMSD from # Å", eq, "validation", r"verdict \| RMSD from # Å \| \|"),
    ("Å, with #", eq, "validation", r"two labelled states \| \d+ \| \d+ \| # \|"),
    ("Of # pairs in the same state", eq, "validation", r"one labelled state \| # \|"),
    ("calls # changed", eq, "validation", r"one labelled state \| \d+ \| # \|"),
    ("changed, and RMSD #", eq, "validation", r"one labelled state \| \d+ \| \d+ \| # \|"),
    ("by a median of #°", eq, "validation", "angles differ by a median of #°"),
    ("VSS is within #", eq, "validation", "VSS differs by at most #"),
    ("SPS within #", eq, "validation", "and SPS by at most #"),
    ("about a # of a second", about_in_seconds, "speed", r"`melo` to a drawn panel[^|]*\| # ms"),
    ("about # times faster", about, "speed", r"With `fast`, the worst of[^×]*\| #× faster"),
    ("over # times without", over, "speed", r"With FreeSASA, the worst of[^×]*\| #× faster"),
    ("over # pairs of point mutants", over, "speed", r"`melo batch`, point mutants \| # pairs/s per core"),
    ("takes # minutes", eq, "speed", r"38,128 simulated structures[^|]*\| # min"),
]


def plain(markdown):
    return " ".join(markdown.replace("**", "").split())


def figure(words, page):
    """The figure in these words, which the page must have once."""
    found = re.findall(words.replace("#", f"({NUMBER})"), page)
    assert len(found) == 1, f"{words!r} stands {len(found)} times"
    return FRACTIONS.get(found[0]) or float(found[0].replace(",", ""))


def check(evidence):
    assert len(re.findall(NUMBER, evidence)) == len(CLAIMS), "each figure needs its line in CLAIMS"
    for claim, follows, page, statement in CLAIMS:
        assert follows(figure(claim, evidence), figure(statement, MEASURED[page])), claim


EVIDENCE = plain(text(ROOT / "README.md").split("\n## Evidence\n")[1].split("\n## ")[0])
MEASURED = {page: plain(text(ROOT / "docs" / f"{page}.md")) for page in ("validation", "speed")}


def test_the_readmes_figures_are_the_measured_ones():
    check(EVIDENCE)


def test_any_changed_figure_fails_even_if_it_is_measured_elsewhere():
    others = {"94", "1.3", "0.001", "21", "11", "1,500", "half", *re.findall(NUMBER, EVIDENCE)}
    for found in re.finditer(NUMBER, EVIDENCE):
        for other in others - {found[0]}:
            with pytest.raises(AssertionError):
                check(EVIDENCE[: found.start()] + other + EVIDENCE[found.end() :])


def test_a_figure_without_a_measurement_fails():
    with pytest.raises(AssertionError, match="needs its line"):
        check(EVIDENCE + " It reads 95 formats.")

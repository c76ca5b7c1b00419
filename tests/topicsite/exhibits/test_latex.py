import random
import re

import pytest

from tests.typesetting import PREAMBLES, typeset
from topicsite.exhibits.table import Cell, Table

WORDS = [
    *("flood", "the", "WWWMMM", "#GOPDebate", "@a_b", "100%", "naïve", "Łódź", "się", "«ça»", "καλή", "α"),
    *(
        "привет",
        "東京の天気は晴れです",
        "🍕",
        "مرحبا",
        "a--b",
        '"x"',
        "[1]",
        "*",
        "{\\}",
        "https://t.co/" + "m" * 70,
    ),
]


def table(columns, rows, title="Title"):
    return Table("t", title, "", columns, rows).latex()


def random_table(chance):
    def words(most):
        return " ".join(chance.choices(WORDS, k=chance.randint(0, most)))

    makers = [lambda: words(2), lambda: words(25), chance.random, lambda: chance.randrange(10**7)]
    kinds = chance.choices(makers, k=chance.randint(1, 12))
    rows = [
        [Cell(make(), strong=chance.random() < 0.2) for make in kinds] for _ in range(chance.randint(0, 9))
    ]
    return table([words(4) for _ in kinds], rows, words(12))


@pytest.mark.parametrize("engine", PREAMBLES)
def test_tables_of_any_shape_and_script_compile_and_fit_the_page(tmp_path, engine):
    chance = random.Random(0)
    assert typeset([random_table(chance) for _ in range(12)], tmp_path, engine).faults == []


def test_a_wide_a_long_and_a_wordy_table_lose_no_cell(tmp_path):
    wide = table([f"column {n}" for n in range(40)], [[f"w{r}x{n}" for n in range(40)] for r in range(3)])
    long = table(["Name", "Posts"], [[f"l{r}x0", r] for r in range(300)])
    wordy = table(["Post", "Score"], [[" ".join(f"p0x{n}" for n in range(2000)), 0.5]])
    made = typeset([wide, long, wordy], tmp_path)
    assert made.faults == []
    assert len(set(re.findall(r"[wlp]\d+x\d+", made.text))) == 120 + 300 + 2000
    assert re.findall(r"Table (\d+)", made.text) == ["1", "2", "3"]


def test_the_check_sees_a_table_that_is_too_wide(tmp_path):
    assert (
        "Overfull" in typeset([r"\begin{tabular}{l}" + "wide " * 40 + r"\end{tabular}"], tmp_path).faults[0]
    )


def test_words_in_other_scripts_stay_whole(tmp_path):
    source = table(["Word", "Cohen's κ"], [["καλή", 0.5], ["привет", 0.25]])
    assert "καλή & 0.500" in source
    assert r"Cohen's $\kappa$" in source
    assert {"καλή", "привет"} <= set(typeset([source], tmp_path, "lualatex").text.split())
    plain = typeset([source], tmp_path)
    assert "καλ" in plain.text
    assert "use LuaLaTeX and a font that has U+043F" in plain.log


def test_pdflatex_stops_at_no_character(tmp_path):
    codes = [*range(1, 0x500), *range(0x1E00, 0x2200), *range(0xFB00, 0xFB07), 0x3008, 0xFFFD, 0x1F355]
    runs = ["".join(map(chr, codes[start : start + 16])) for start in range(0, len(codes), 16)]
    assert typeset([table(["Signs"], [[run]]) for run in runs], tmp_path).faults == []

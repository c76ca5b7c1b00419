import plotly.graph_objects as go
import polars as pl

from topicsite.exhibits.chart import Chart, figure, plain
from topicsite.exhibits.palette import BASE, colour, luminance
from topicsite.exhibits.table import Cell, Table


def test_users_text_cannot_end_the_figures_script_element():
    chart = Chart("c", "", "", figure(go.Bar(x=["</script><!--"], y=[1])), pl.DataFrame())
    assert "<" not in chart.json


def test_plain_text_holds_no_markup_or_template():
    assert plain("<b>a & %{x}</b>") == "&lt;b&gt;a &amp; %&#123;x}&lt;/b&gt;"


def test_latex_commands_in_users_text_stay_text():
    latex = Table("t", "50% & up", "", ["a_b", "n"], [[r"\input{x} $#", Cell(0.5, strong=True)]]).latex()
    assert r"\caption{50\% \& up}" in latex
    assert r"\textbackslash{}input\{x\} \$\# & \textbf{0.500} \\" in latex


def test_a_tables_data_keeps_full_values_under_distinct_names():
    table = Table("t", "", "", ["a", "a"], [[Cell(0.12345, text="12 %"), None]])
    assert table.data.to_dicts() == [{"a": 0.12345, "a (2)": None}]


def test_fifty_five_topics_get_fifty_five_colours():
    assert len({colour(number) for number in range(-1, 55)}) == 56


def test_no_shade_fades_into_a_white_or_a_dark_page():
    assert all(0.06 < luminance(colour(number)) < 0.52 for number in range(len(BASE), 60))

import html
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from relmine.bags.schema import Schema
from relmine.report.curves import precision_recall_svg, roc_svg
from relmine.report.page import MOST_PREDICTIONS, notebook_html, render_report
from relmine.report.svg import structure_svg
from tests.report import results
from tests.report.notation import rooted, unrooted


def shown(page):
    body = re.sub(r"(?s)<(head|style|script)>.*?</\1>|</?(?:a|strong|bdi|code)\b[^>]*>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


@pytest.fixture(scope="module")
def pages():
    return {name: shown(page) for name, page in results.pages("widget").items()}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mine", "1 of 2 structures is significant on bags that the search never saw."),
        ("mine", "Held out 100 bags (20 widget, 80 not widget), dated 2020-03-01 or later."),
        ("mine", "20.0% of the held-out bags"),
        ("mine", "Precision 80.0% Recall 40.0% Lift 4\u00d7 (2.5 to 4.75)"),
        ("mine", "Searched 30 of 60 10 of 240 Held out 8 of 20 2 of 80"),
        ("mine", "Not significant, p > 0.05"),
        ("mine", "MATCH (n:`widget`) RETURN n.id AS id"),
        ("mine", "f" * 64),
        ("evaluate", "0.875 0.625 85.0% 70.0% 60.0% 1 min 15 s"),
        ("evaluate", "nearest neighbours approximate"),
        ("train", "tree 100% 0.875 0.625 85.0% 0.300"),
        ("predict", ">99.9%"),
        ("predict", "80% match"),
        ("predict", "-0.50 widget: missing widget +0.25 matches a pen widget"),
        ("matches", "It covers 40 bags"),
        ("matches", "widget 7 unknown Widgets: #0 · widget"),
        ("matches", "widget, and 5 more"),
        ("features", "A table of 9 features for 400 bags"),
        ("load", "or exclude widget."),
        ("load", "1,200 1,100 100: widget"),
        ("scheduled", "1 new, 1 gone, 1 stronger, 0 weaker, and 0 unchanged"),
        ("scheduled", "stronger Widget 3 → 1 40 → 87.2"),
        ("failed", "The job failed. widget"),
        ("running", "The job is running"),
        ("jobs", "0 6 * * 1 UTC 2020-03-01 09:30 UTC none yet"),
    ],
)
def test_a_page_shows_its_figures(pages, name, expected):
    assert expected in pages[name]


def test_figures_are_for_the_class_that_a_structure_favours():
    result = results.mined("widget")
    finding = result.structures[0]
    finding.favours, finding.holdout = "negative", None
    finding.table = finding.table.model_copy(update={"tp": 0, "fn": 60, "fp": 120, "tn": 120})
    assert "Precision 100% Recall 50.0% Lift 1.25\u00d7" in shown(render_report(result))


def test_a_structure_that_covers_nothing_has_no_precision():
    result = results.mined("widget")
    for finding in result.structures:
        finding.holdout.table = finding.table.model_copy(update={"tp": 0, "fp": 0})
        finding.significant = False
    page = shown(render_report(result))
    assert "No structure is significant" in page
    assert "It covers no held-out bag." in page


def test_a_long_list_starts_with_an_overview():
    result = results.mined("widget")
    assert 'id="overview"' not in render_report(result)
    result.structures *= 2
    assert "80.0% 40.0% 4\u00d7 not significant" in shown(render_report(result))


def test_a_search_cut_short_says_so():
    search = results.SEARCH | {"complete": False, "reason": "time_limit", "missed_bound": 250.0}
    page = shown(render_report(results.mined("widget", search=search, structures=[])))
    assert "Cut short (time limit)" in page
    assert "scores above 250" in page


def test_a_long_list_of_predictions_says_that_it_is_cut():
    page = render_report(results.predicted("widget", MOST_PREDICTIONS + 1))
    assert page.count("<summary>Reasons") == MOST_PREDICTIONS
    assert "The first 1,000 are shown" in shown(page)


@pytest.mark.parametrize("kind", results.RESULTS)
def test_a_notebook_fragment_keeps_to_itself(kind):
    fragment = notebook_html(results.RESULTS[kind](results.AWKWARD))
    assert not re.search(r"<(script|img|html|body)|\sid=", fragment)
    styles = re.sub(r"/\*.*?\*/|@media[^{]*{", "", re.search(r"(?s)<style>(.*)</style>", fragment)[1])
    selectors = [one.strip() for rule in re.findall(r"([^{}]+){", styles) for one in rule.split(",")]
    assert selectors and all(selector.startswith(".relmine") for selector in selectors)


def test_the_front_page_imports_nothing_heavy():
    code = "import sys, relmine.report.jobs; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def plotted(chart):
    """The points of each line, as fractions of the span of the chance line's axis."""
    lines = ElementTree.fromstring(chart).findall("polyline")
    chance, *curves = (
        [tuple(map(float, p.split(","))) for p in line.get("points").split()] for line in lines
    )
    (left, level), (right, _) = chance
    side = right - left
    return [
        [(round((x - left) / side, 2), round((level - y) / side, 2)) for x, y in curve] for curve in curves
    ]


def test_roc_points_are_where_they_belong():
    points = [(0, 0), (0.25, 0.75), (1, 1)]
    assert plotted(roc_svg({"top": points})) == [points]


def test_precision_is_not_interpolated():
    chart = precision_recall_svg({"top": [(1, 0.2), (0.5, 0.8), (0, 1)]}, base_rate=0)
    assert plotted(chart) == [[(0, 0.8), (0.5, 0.8), (0.5, 0.2), (1, 0.2)]]


def texts(picture):
    return [text.text for text in ElementTree.fromstring(picture).findall(".//{*}text")]


def test_parts_of_a_rooted_structure_are_drawn_from_one_root():
    structure = rooted("Shop[size>=3]", "Shop <VISITED[age<=7]- Person*20", "Shop -SELLS> Pen")
    assert sorted(texts(structure_svg(structure, Schema(age_unit="days")))) == sorted(
        ["shop", "size ≥\u00a03", "visited", "≤\u00a07 days before", "person", "≥ 20", "sells", "pen"]
    )


def test_a_picture_words_a_track_record():
    picture = structure_svg(rooted("Shop -USES> Bank[record_rate>=0.3]"), Schema(classes=("ok", "shut")))
    assert '≥\u00a030% of earlier shops were labelled "shut"' in " ".join(texts(picture))


def test_an_arrow_points_at_its_target():
    def tip_height(text):
        picture = ElementTree.fromstring(structure_svg(rooted(text), Schema()))
        tip, corner, _ = picture.find(".//{*}polygon").get("points").split()
        return float(corner.split(",")[1]) - float(tip.split(",")[1])

    assert tip_height("Shop -SELLS> Pen") < 0 < tip_height("Shop <VISITED- Person")


def test_a_picture_is_the_same_from_any_thread():
    structure = unrooted("a:C -single- C -double- C -single- @a; @a -single- O")
    with ThreadPoolExecutor(4) as pool:
        pictures = set(pool.map(lambda _: structure_svg(structure, Schema()), range(40)))
    assert len(pictures) == 1
    assert {"C", "O", "single", "double"} <= set(texts(pictures.pop()))

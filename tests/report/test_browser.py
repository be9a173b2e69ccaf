"""The pages in Chromium, which may ask for nothing but the page itself and the service under test."""

import pytest
from playwright.sync_api import expect, sync_playwright

from relmine.bags.parts import structure_from_json
from relmine.report.svg import structure_svg
from tests.report import results
from tests.service.harness import PATIENCE, eventually, required, running_service

WIDTHS = (1280, 360)
PAGES = [*results.RESULTS, "matches", "scheduled", "failed", "running", "jobs"]
# Pages that are served to the browser by the test, from memory.
SAVED = "http://127.0.0.1:8000/saved"


@pytest.fixture(scope="module")
def browser():
    program = required("chromium")
    with sync_playwright() as playwright:
        # No name resolves, so the browser's own background requests stay on this machine too.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[offline, "--no-proxy-server"])


@pytest.fixture(scope="module")
def awkward_pages():
    return results.pages(results.AWKWARD + "W" * 80)


class Visit:
    """A tab that notes every error, and refuses and notes every request that is not for `home`."""

    def __init__(self, browser, home, content=None, content_type="text/html", **options):
        self.context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
        self.context.set_default_timeout(PATIENCE * 1000)
        self.page, self.faults = self.context.new_page(), []
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))

        def answer(route):
            if not route.request.url.startswith(home):
                self.faults.append(route.request.url)
                route.abort()
            elif content is None:
                route.continue_()
            else:
                route.fulfill(body=content, content_type=content_type)

        self.context.route("**/*", answer)
        self.page.goto(home)

    def __enter__(self):
        return self.page

    def __exit__(self, *_):
        self.context.close()
        assert self.faults == []


def check_that_it_fits(page):
    page.evaluate("for (const details of document.querySelectorAll('details')) details.open = true")
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def check_that_text_is_text(page, text):
    assert text in page.inner_text("main")
    assert page.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 1, 0]


@pytest.mark.parametrize("name", PAGES)
def test_text_stays_text_and_the_page_fits(browser, awkward_pages, name):
    # Without the policy, so that escaping alone has to hold.
    with Visit(browser, SAVED, awkward_pages[name], bypass_csp=True) as page:
        check_that_text_is_text(page, results.AWKWARD)
        check_that_it_fits(page)
        if name in results.RESULTS:
            assert (
                page.locator("[role=alert]").bounding_box()["y"] < page.locator(".lead").bounding_box()["y"]
            )


def test_a_picture_on_its_own_keeps_text_as_text_and_inside_its_boxes(browser):
    result = results.mined(results.AWKWARD)
    picture = structure_svg(structure_from_json(result.structures[0].parts), result.bag_schema)
    with Visit(browser, SAVED, picture, "image/svg+xml") as page:
        assert page.evaluate("[window.ran, document.querySelector('script, parsererror')]") == [None, None]
        box = page.locator("g rect").nth(3).bounding_box()
        title = page.locator("text[font-weight]", has_text="<script>").bounding_box()
        assert box["x"] <= title["x"] and title["x"] + title["width"] <= box["x"] + box["width"]


def test_the_button_copies_the_query(browser, awkward_pages):
    with Visit(browser, SAVED, awkward_pages["mine"]) as page:
        page.get_by_text("Cypher and JSON").first.click()
        page.get_by_role("button", name="Copy").first.click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied.startswith(':param value => "=1+1 <script>')
        assert copied.endswith(results.mined(results.AWKWARD + "W" * 80).structures[0].cypher + ";")


def try_it_out(page, path, example=None):
    """Send the example of a POST route from Swagger UI, and return the status that it shows."""
    route = page.locator(f".opblock-post:has([data-path='{path}'])")
    route.locator(".opblock-summary-control").click()
    route.locator(".execute, .try-out__btn").first.wait_for()
    if not route.locator(".execute").count():
        route.get_by_role("button", name="Try it out").click()
    if example:
        route.locator(".examples-select select").first.select_option(example)
    route.get_by_role("button", name="Execute").click()
    return int(route.locator(".live-responses-table tbody .response-col_status").inner_text()[:3])


@pytest.fixture(scope="module")
def service(movie_settings, tmp_path_factory):
    with running_service(movie_settings, home=tmp_path_factory.mktemp("pages") / "home") as service:
        yield service


def check_links(page, service):
    links = set(page.eval_on_selector_all("a", "links => links.map(link => link.href.split('#')[0])"))
    assert len(links) >= 2
    assert {link: service.client.get(link).status_code for link in links} == dict.fromkeys(links, 200)


def test_from_swagger_to_a_report(browser, service):
    with Visit(browser, service.url) as page:
        page.get_by_role("link", name="API", exact=True).click()
        assert try_it_out(page, "/v1/bagsets") == 201
        assert try_it_out(page, "/v1/jobs", "bagset") in (200, 202)

        page.goto(service.url)
        page.get_by_role("link", name="Structures in rings").click()
        # The page of a running job reloads itself.
        expect(page.locator("#structure-1")).to_contain_text("account", timeout=PATIENCE * 1000)
        check_that_it_fits(page)
        check_links(page, service)


def test_from_a_schedule_to_the_people_who_match(browser, service):
    job = {"kind": "mine", "task": "oscars", "top": 4, "test": "none"}
    schedule = {"name": "yearly", "cron": "0 0 1 1 *", "job": job}
    service.client.post("/v1/schedules", json=schedule).raise_for_status()
    for _ in range(2):
        run = service.ended(service.client.post("/v1/schedules/yearly/run").json()["id"])
    eventually(lambda: service.client.get("/v1/schedules/yearly").json()["last_job"] == run["id"])
    found = next(one for one in run["result"]["structures"] if "actors" in one["description"])
    matches = f"/v1/jobs/{run['id']}/structures/{found['rank']}/matches"
    second = service.client.get(matches).json()["items"][1]

    with Visit(browser, service.url) as page:
        page.get_by_role("link", name="last run").click()
        expect(page.locator("#changes")).to_contain_text("0 new, 0 gone")
        card = page.locator(f"#structure-{found['rank']}")
        expect(card).to_contain_text(found["examples"][0]["name"])
        assert found["cypher"] in card.locator("pre").first.text_content()
        check_that_it_fits(page)
        card.get_by_role("link", name="All matches").click()
        check_links(page, service)

        page.goto(f"{service.url}{matches}.html?limit=1")
        page.get_by_role("link", name="Next page").click()
        actor = next(
            node for part in second["parts"] for place in part for node in place if node["type"] == "Person"
        )
        expect(page.locator("tbody tr")).to_contain_text([second["name"]])
        expect(page.locator("tbody tr")).to_contain_text([actor["name"]])


def awkward_bag(number):
    nodes = [
        {"id": 0, "label": "Shop", "name": results.AWKWARD},
        {"id": 1, "label": "Pen", "size": number % 7},
    ]
    nodes[1] |= {"label": "<script>window.ran=1</script>", "name": "=1+1"} if number % 2 else {}
    graph = {"directed": True, "nodes": nodes, "edges": [{"source": 0, "target": 1, "label": "SELLS"}]}
    return {"id": f"=1+{number}", "label": number % 2, "root": 0, "graphs": [graph]}


def test_text_stays_text_through_real_jobs(browser, service):
    bags = {"name": "awkward", "bags": list(map(awkward_bag, range(40)))}
    service.client.post("/v1/bagsets", json=bags).raise_for_status()
    for kind, request, text in [
        ("mine", {"test": "none"}, results.AWKWARD),
        ("evaluate", {"folds": 2, "methods": ["top"]}, "<script>"),
        ("train", {"name": "pens", "learner": "logistic"}, "<script>"),
        ("predict", {"model": "pens"}, results.AWKWARD),
    ]:
        job = service.succeeded(kind, bagset="awkward", **request)
        with Visit(browser, service.url, bypass_csp=True) as page:
            page.goto(f"{service.url}/v1/jobs/{job['id']}/report")
            check_that_it_fits(page)
            check_that_text_is_text(page, text)
            check_links(page, service)

import io
import json

import pytest
from bs4 import BeautifulSoup
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

ALT = "Descent in a <b>bowl</b> & more."


def build(folder, pages, builder="html"):
    """Gives the exit status and the warnings."""
    config = 'extensions = ["optiscope.sphinx"]\nproject = "p"\nversion = copyright = "1"'
    for name, text in {"conf.py": config, **pages}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        if not (folder / name).exists() or (folder / name).read_text("utf-8") != text:
            (folder / name).write_text(text, "utf-8")
    warnings, out = io.StringIO(), folder / "_build"
    with docutils_namespace():
        app = Sphinx(folder, folder, out / builder, out / "trees", builder, {}, None, warnings)
        app.build()
    return app.statuscode, warnings.getvalue()


def inline(scene, options=""):
    text = scene if isinstance(scene, str) else json.dumps(scene)
    return f"Title\n=====\n\n.. optiscope::\n{options}\n   {text}\n"


def page(folder, name):
    return BeautifulSoup((folder / "_build/html" / name).read_text("utf-8"), "html.parser")


def test_html_holds_the_scene_and_only_its_pages_load_the_script(tmp_path, bowl):
    bowl["runs"][0]["label"] = "动量 \"' </optiscope-playground> &amp;"
    options = f"   :panels: surface loss\n   :controls:\n   :autoplay:\n   :alt: {ALT}\n"
    pages = {
        "index.rst": inline(bowl, f"{options}   :caption: Move *lr*.\n   :height: 400\n"),
        "api/filed.rst": ":orphan:\n\n.. optiscope:: bowl.json\n\n.. optiscope:: /a.optiscope\n",
        "api/bowl.json": json.dumps(bowl),
        "a.optiscope": "A recording's bytes",
        "plain.rst": ":orphan:\n\nNo figure.\n",
    }
    assert build(tmp_path, pages) == (0, "")

    element = page(tmp_path, "index.html").select_one("figure > optiscope-playground")
    assert json.loads(element.attrs.pop("scene")) == bowl
    assert element.attrs == {
        "panels": "surface loss",
        "controls": "",
        "autoplay": "",
        "style": "--optiscope-height: 400px",
    }
    assert element.text.strip() == ALT
    assert element.parent.select_one("figcaption em").text == "lr"

    filed, folder = page(tmp_path, "api/filed.html"), tmp_path / "_build/html/api"
    scene, recording = filed.select("optiscope-playground")
    assert json.loads(scene["scene"]) == bowl
    assert (folder / recording["src"]).read_text() == "A recording's bytes"
    [script] = filed.select("script[src*=optiscope]")
    assert (folder / script["src"].partition("?")[0]).is_file()
    assert not page(tmp_path, "plain.html").select("script[src*=optiscope]")

    pages["api/bowl.json"] = json.dumps(bowl | {"steps": 7})
    assert build(tmp_path, pages) == (0, "")
    assert '"steps": 7' in page(tmp_path, "api/filed.html").find("optiscope-playground")["scene"]


@pytest.mark.parametrize(
    ("builder", "file"),
    [("text", "index.txt"), ("man", "p.1"), ("latex", "p.tex"), ("epub", "index.xhtml")],
)
def test_other_builders_get_the_alt_text_and_the_caption(tmp_path, bowl, builder, file):
    pages = {"index.rst": inline(bowl, "   :alt: Descent in a bowl.\n   :caption: A caption.\n")}
    assert build(tmp_path, pages, builder)[0] == 0
    written = (tmp_path / "_build" / builder / file).read_text("utf-8")
    assert "Descent in a bowl." in written
    assert "A caption." in written
    assert "playground" not in written
    assert not list(tmp_path.rglob("*.wasm"))


def test_every_bad_scene_is_named_and_fails_the_build_until_it_is_mended(tmp_path, bowl):
    def run(**keys):
        return inline(bowl | {"runs": [keys]})

    faults = {
        run(optimizer="SGD", options={"lr": -1}): "at runs[0].options.lr: -1 is less than",
        run(optimizer="SGD", options={"lrr": 1}): "'lrr' was unexpected",
        run(optimizer="Adamm"): "at runs[0].optimizer: 'Adamm' is not one of",
        inline({"version": 1}): "at its top: 'problem' is a required property",
        inline('{"version": 1,}'): "not JSON",
        inline('{"version": NaN}'): "not JSON: NaN",
        inline(""): "Give a file's name",
        "Title\n=====\n\n.. optiscope:: missing.json\n": "missing.json",
    }
    pages = {f"{at}.rst": f":orphan:\n\n{text}" for at, text in enumerate(faults)}
    pages["index.rst"] = inline(bowl)
    for _ in ("fresh", "from the cache"):
        status, warnings = build(tmp_path, pages, "text")
        assert status == 1
        for at, message in enumerate(faults.values()):
            [line] = [line for line in warnings.splitlines() if f"{at}.rst:6: ERROR" in line]
            assert message in line
    mended = dict.fromkeys(pages, f":orphan:\n\n{inline(bowl)}")
    assert build(tmp_path, mended, "text") == (0, "")

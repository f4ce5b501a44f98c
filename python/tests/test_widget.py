import json
import math
from array import array

import pytest

import optiscope

LINK = "v1.AbC-_.0123abcd"


def test_a_scene_may_be_a_dict_its_text_or_a_file(tmp_path, bowl):
    file = tmp_path / "v1.scene.json"
    file.write_text(json.dumps(bowl), "utf-8-sig")
    for source in (bowl, f" {json.dumps(bowl)}", file, str(file), file.read_bytes()):
        assert optiscope.show(source).scene == bowl


def test_links_and_recordings_go_to_the_browser_as_they_are(tmp_path):
    for link in (LINK, f"https://example.invalid/site/#{LINK}"):
        figure = optiscope.show(link)
        assert (figure.get_state()["_scene"], figure.scene) == (link, None)
    (tmp_path / "run.optiscope").write_bytes(b"{\xff\x00")
    assert optiscope.show(tmp_path / "run.optiscope").get_state()["_file"] == b"{\xff\x00"


def test_what_json_has_no_words_for_survives(bowl):
    bowl["runs"][0]["label"] = 'NaN " Infinity'
    figure = optiscope.show(bowl | {"odd": array("d", [math.inf, -math.inf, math.nan])})
    assert '[1e999,-1e999,{"$":"NaN"}]' in figure.get_state()["_scene"]
    assert str(figure.scene.pop("odd")) == "[inf, -inf, nan]"
    assert figure.scene["runs"] == bowl["runs"]


def test_edits_are_read_back_and_observed_and_a_new_scene_drops_them(bowl):
    figure, heard = optiscope.show(bowl), []
    figure.observe(lambda change: heard.append(change.new), "scene")
    figure.set_state({"_edits": '{"problem": {"formula": null, "name": "beale"}}'})
    edited = bowl | {"problem": {"kind": "surface", "name": "beale", "start": [-5, -2]}}
    assert figure.scene == edited
    figure.scene = bowl
    assert heard == [edited, bowl]
    figure.set_state({"_edits": "too large"})
    with pytest.raises(ValueError, match="more data"):
        _ = figure.scene


def test_options_become_attributes(bowl):
    figure = optiscope.show(
        bowl, panels=["surface"], controls=[], step=0, autoplay=True, grow=False
    )
    expected = {"panels": "surface", "controls": "", "step": "0", "autoplay": ""}
    assert figure.get_state()["_attributes"] == expected


def test_integers_are_expert_ids_and_floats_are_logits():
    ids = optiscope.show_routing([array("i", [0, 1]), array("i", [2, 1])], expert_num=4)
    assert ids.scene["problem"] == {
        "kind": "routing",
        "expert_idx": [[0, 1], [2, 1]],
        "expert_num": 4,
        "capacity_factor": 1,
    }
    assert optiscope.show_routing([[0, 1], [2.0, 1]]).scene["problem"]["logits"] == [[0, 1], [2, 1]]
    assert optiscope.show_routing([0, 2]).scene["problem"]["expert_idx"] == [[0], [2]]
    assert optiscope.show_routing([0.5, 2]).scene["problem"]["logits"] == [[0.5, 2]]


def test_bad_input_is_named(tmp_path, bowl):
    with pytest.raises(FileNotFoundError, match=r"missing\.optiscope"):
        optiscope.show(str(tmp_path / "missing.optiscope"))
    with pytest.raises(TypeError, match="show_routing"):
        optiscope.show([[0, 1]])
    with pytest.raises(TypeError, match="'panel'"):
        optiscope.show(bowl, panel="loss")
    with pytest.raises(TypeError, match="cannot hold a set"):
        optiscope.show(bowl | {"runs": set()})
    for tensor in ([], [["a"]], 3, {"a": 1}, [[True]]):
        with pytest.raises(TypeError, match="Give a tensor"):
            optiscope.show_routing(tensor)

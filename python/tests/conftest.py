import pytest


@pytest.fixture
def bowl():
    return {
        "version": 1,
        "problem": {"kind": "surface", "formula": "x^2 + y^2", "start": [-5, -2]},
        "runs": [{"optimizer": "SGD", "options": {"lr": 0.4}}],
    }

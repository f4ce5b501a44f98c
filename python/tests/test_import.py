import subprocess
import sys
from pathlib import Path


def test_importing_the_package_loads_no_framework():
    code = "import sys, optiscope; print(sorted({'torch', 'IPython', 'sphinx'} & set(sys.modules)))"
    source = Path(__file__).parents[1] / "src"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=source, text=True) == "[]\n"

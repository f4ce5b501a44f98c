project = "Sphinx host"
html_theme = "furo"

extensions = ["optiscope.sphinx"]

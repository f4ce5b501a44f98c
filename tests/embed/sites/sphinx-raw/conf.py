project = "Sphinx host"
html_theme = "furo"

html_static_path = ["_static"]
html_js_files = [("optiscope/element.js", {"type": "module"})]

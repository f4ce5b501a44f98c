"""The Sphinx extension, with the directive `optiscope`."""

import hashlib
import shutil
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective
from sphinx.util.osutil import relative_uri
from sphinx.util.typing import ExtensionMetadata
from sphinx.writers.html5 import HTML5Translator

from .assets import asset
from .schema import check_scene

logger = logging.getLogger(__name__)

FOLDER = "_static/optiscope"
# A key of a document's metadata, which Sphinx keeps between builds and merges across processes.
BROKEN = "optiscope_broken"
USUAL_ALT = "An interactive figure."
# Some themes give a figure no margins, and browsers indent it.
STYLES = "figure:has(> optiscope-playground) { margin: 1em 0; }\n"

# The options that become attributes of the element.
ATTRIBUTES: dict[str, Callable[[str], Any]] = {
    "panels": directives.unchanged_required,
    "controls": directives.unchanged,
    "step": directives.nonnegative_int,
    "autoplay": directives.flag,
    "grow": directives.flag,
    "theme": lambda text: directives.choice(text, ("light", "dark")),
}


class Playground(nodes.General, nodes.Element):
    """A figure's element. Its child is the alt text."""


class OptiscopeDirective(SphinxDirective):
    has_content = True
    optional_arguments = 1
    final_argument_whitespace = True
    option_spec: ClassVar[dict[str, Callable[[str], Any]]] = ATTRIBUTES | {
        "alt": directives.unchanged_required,
        "caption": directives.unchanged_required,
        "height": lambda text: directives.length_or_percentage_or_unitless(text, "px"),
        "name": directives.unchanged_required,
    }

    def run(self) -> list[nodes.Node]:
        try:
            figure = nodes.figure("", self.playground())
        except (OSError, ValueError) as error:
            logger.error("%s", error, location=self.get_location())
            self.env.metadata[self.env.docname][BROKEN] = True
            self.env.note_reread()
            return []
        self.set_source_info(figure)
        if caption := self.options.get("caption"):
            words, messages = self.parse_inline(caption, lineno=self.lineno)
            figure += nodes.caption(caption, "", *words, *messages)
            self.set_source_info(figure[-1])
        self.add_name(figure)
        return [figure]

    def playground(self) -> Playground:
        alt = self.options.get("alt", USUAL_ALT)
        given = {name: self.options[name] for name in ATTRIBUTES if name in self.options}
        attributes = {name: "" if value is None else str(value) for name, value in given.items()}
        if height := self.options.get("height"):
            attributes["style"] = f"--optiscope-height: {height}"
        node = Playground("", nodes.paragraph(alt, alt), html=attributes)
        self.set_source_info(node[0])

        if bool(self.arguments) == bool(self.content):
            raise ValueError("Give a file's name or, after a blank line, a scene, but not both.")
        text = "\n".join(self.content or self.arguments)
        # With no blank line before it, a scene arrives as the argument.
        if self.arguments and not text.startswith("{"):
            path = Path(self.env.relfn2path(text)[1])
            self.env.note_dependency(str(path))
            if path.suffix == ".optiscope":
                digest = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
                node["recording"] = (str(path), f"{FOLDER}/recordings/{digest}/{path.name}")
                return node
            text = path.read_text(encoding="utf-8-sig")
        check_scene(text)
        attributes["scene"] = text
        return node


def runs_scripts(builder: Builder) -> bool:
    """E-books and help files are made of HTML too, but their viewers are `embedded`."""
    return builder.format == "html" and not getattr(builder, "embedded", False)


def keep_alt_text(app: Sphinx, doctree: nodes.document, _docname: str) -> None:
    if not runs_scripts(app.builder):
        for node in list(doctree.findall(Playground)):
            node.replace_self(node.children)


def visit_playground(writer: HTML5Translator, node: Playground) -> None:
    attributes, builder = node["html"], writer.builder
    if "recording" in node:
        source, place = node["recording"]
        (builder.outdir / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, builder.outdir / place)
        page = builder.get_target_uri(builder.current_docname)
        attributes = attributes | {"src": relative_uri(page, quote(place))}
    listed = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    writer.body.append(f"<optiscope-playground{listed}>")


def depart_playground(writer: HTML5Translator, _node: Playground) -> None:
    writer.body.append("</optiscope-playground>\n")


def add_script(
    app: Sphinx, _page: str, _template: str, _context: object, doctree: nodes.document | None
) -> None:
    if doctree is not None and doctree.next_node(Playground) is not None:
        app.add_js_file("optiscope/either.js", loading_method="defer")
        app.add_css_file("optiscope/figure.css")


def finish(app: Sphinx, error: Exception | None) -> None:
    if error is not None:
        return
    if any(BROKEN in metadata for metadata in app.env.metadata.values()):
        app.statuscode = 1
    if runs_scripts(app.builder):
        folder = app.outdir / FOLDER
        shutil.copytree(asset("site"), folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
        shutil.copyfile(asset("either.js"), folder / "either.js")
        (folder / "figure.css").write_text(STYLES, "utf-8")


def setup(app: Sphinx) -> ExtensionMetadata:
    app.require_sphinx((7, 4))
    app.add_directive("optiscope", OptiscopeDirective)
    app.add_node(Playground, html=(visit_playground, depart_playground))
    app.connect("doctree-resolved", keep_alt_text)
    app.connect("html-page-context", add_script)
    app.connect("build-finished", finish)
    return {"env_version": 1, "parallel_read_safe": True, "parallel_write_safe": True}

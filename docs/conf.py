"""How Sphinx makes a site of the manual. The pages stay plain Markdown, as GitHub shows it."""

import re

project = html_title = "pagelm"
root_doc = "README"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 4
default_role = "code"
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_default_options = {"members": True, "inherited-members": "BaseException,str,tuple"}
napoleon_use_ivar = True
python_use_unqualified_type_names = True
python_maximum_signature_line_length = 100

# Their constructors take private objects, so no program can call them.
MADE_BY_PAGELM = {"pagelm.Conversation", "pagelm.Model", "pagelm.Store", "pagelm.Stream"}


def unlink_folders(app, name, source):
    """A link to a file of the source becomes a download, which a folder cannot."""
    source[0] = re.sub(r"\[([^]]+)\]\(\.\./[\w/.-]+/\)", r"\1", source[0])


def add_navigation(app, name, source):
    """The index's links, under its headings, make the site's menu."""
    if name != root_doc:
        return
    listed = set()
    for section in re.split(r"^#{2,} ", source[0], flags=re.MULTILINE)[1:]:
        linked = re.findall(r"\]\(([\w-]+)\.(?:md|rst)\)", section)
        if pages := [page for page in dict.fromkeys(linked) if page not in listed]:
            listed.update(pages)
            options = [":hidden:", f":caption: {section.splitlines()[0]}"]
            source[0] += "\n".join(["", "```{toctree}", *options, *pages, "```", ""])


def hide_private_constructor(app, what, name, value, options, signature, returns):
    return ("", None) if name in MADE_BY_PAGELM else None


def setup(app):
    app.connect("source-read", unlink_folders)
    app.connect("source-read", add_navigation)
    app.connect("autodoc-process-signature", hide_private_constructor)

"""Putting the page together."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template

from ordina import __version__
from ordina.files import PathLike, replacing
from ordina.interpret.analysis import interpret
from ordina.interpret.interpretation import Interpretation
from ordina.plot import Projected
from ordina.plot.views.scene import Scene, shown_axes
from ordina.report.payload import as_json, payload
from ordina.report.text import page_text
from ordina.result import Result

_PAGE = Path(__file__).parent / "page"
# They share one scope, in this order.
_SCRIPTS = (
    *("data", "prose", "figure", "labels", "overlays", "scores", "explorer"),
    *("features", "associations", "diagnostics", "start"),
)


def write_report(
    fit: Result,
    path: PathLike,
    interpretation: Interpretation | None = None,
    metadata: Any = None,
    subject: str | None = None,
    projected: Projected | None = None,
    title: str | None = None,
) -> Path:
    """Write the findings, plots, notes and methods of `fit` to `path`.

    `metadata` is a sample sheet to use in place of the fit's own, and `subject` its column of
    repeated measures. `projected` samples are shown over the fitted ones.
    """
    found = interpretation or interpret(fit, metadata, subject)
    scene = Scene(fit, shown_axes(fit, found), found, metadata, projected)
    data = payload(scene)
    page = _template().render(
        **page_text(scene, found, title),
        data=data,
        version=__version__,
        style=(_PAGE / "report.css").read_text("utf-8"),
    )
    scripts = b"\n".join((_PAGE / "scripts" / f"{name}.js").read_bytes() for name in _SCRIPTS)
    # The scripts come last, so that the findings show while they load.
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(page.encode(errors="replace"))
        for attributes, body in (
            (b' type="application/json" id="data"', as_json(data)),
            (b"", _plotly_js()),
            (b' type="module"', scripts),
        ):
            file.writelines([b"<script%s>" % attributes, body, b"</script>\n"])
        file.write(b"</body>\n</html>\n")
    return Path(path)


@cache
def _template() -> Template:
    text = (_PAGE / "report.html.j2").read_text("utf-8")
    return Template(
        text,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
    )


def _plotly_js() -> bytes:
    """Found without importing plotly, whose Python side is slow to load and not needed."""
    spec = find_spec("plotly")
    assert spec is not None and spec.origin is not None
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_bytes()

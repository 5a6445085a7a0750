"""The explorer and labelling as pages of their own, served by Voilà to this machine alone."""

import html
import logging
import secrets
import threading
import webbrowser
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from traitlets import default
from traitlets.config import Config
from voila.app import Voila

LOOPBACK = "127.0.0.1"
_TEMPLATES = str(Path(__file__).parent)
# The browser itself then refuses whatever a page would load from another host.
_POLICY = (
    f"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: ws://{LOOPBACK}:*; frame-ancestors 'none'"
)
_CODE = "import os, torhid.widgets.app.pages as pages; os.chdir({folder!r}); pages.show({options!r})"


class _ThisPython(KernelSpecManager):
    """Ignores installed kernels, which may belong to an environment without torhid."""

    @default("kernel_dirs")
    def _no_kernel_dirs(self) -> list[str]:
        return []


class _App(Voila):  # type: ignore[misc]
    on_ready: Callable[[str], None]

    def init_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = super().init_settings()
        settings["jinja2_env"].loader.searchpath.insert(0, _TEMPLATES)
        return settings

    def launch_browser(self) -> None:
        self.on_ready(f"{self.connection_url}?token={self.token}")


def _set_xsrf_cookie(request: Any, **_: Any) -> None:
    # Without it the server refuses a closing page's request to stop its kernel.
    request.xsrf_token  # noqa: B018


def serve(options: Mapping[str, Any], port: int, open_browser: bool, announce: Callable[[str], None]) -> None:
    """Serve ``pages.show(options)`` until interrupted. `announce` gets the address, with its token."""
    code = _CODE.format(folder=str(Path.cwd()), options=dict(options))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])  # type: ignore[no-untyped-call]
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    with TemporaryDirectory(prefix="torhid-app-") as scratch:
        # Voilà serves files from the notebook's folder, so that folder holds nothing else.
        page = Path(scratch) / "page" / "torhid.ipynb"
        page.parent.mkdir()
        nbformat.write(notebook, page)  # type: ignore[no-untyped-call]

        def on_ready(address: str) -> None:
            if options["label"] is not None:
                address += "&" + urlencode({"label": options["label"]})
            announce(address)
            if open_browser:
                _open_privately(address, Path(scratch) / "open.html")

        app = _app_for(page, port)
        # It warns about Jupyter's own ping settings whenever a page opens.
        logging.getLogger("tornado.general").setLevel(logging.ERROR)
        app.on_ready = on_ready
        app.initialize([])
        app.template_paths = [_TEMPLATES, *app.template_paths]
        app.start()


def _app_for(page: Path, port: int) -> _App:
    settings = {
        "allow_template_override": "NO",
        "kernel_spec_manager_class": _ThisPython,
        "prelaunch_hook": _set_xsrf_cookie,
    }
    return _App(
        config=Config(VoilaConfiguration=settings, KernelManager={"transport_encryption": "auto"}),
        config_file_paths=[],
        notebook_path=str(page),
        ip=LOOPBACK,
        port=port,
        token=secrets.token_hex(24),
        log_level=logging.ERROR,
        tornado_settings={"allow_remote_access": False, "headers": {"Content-Security-Policy": _POLICY}},
    )


def _open_privately(address: str, file: Path) -> None:
    # Through a file, since other users of the machine can read a browser's command line.
    file.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(address)}">', "utf-8")
    threading.Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()

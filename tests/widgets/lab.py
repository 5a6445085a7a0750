"""A real JupyterLab on the loopback address, and the few things that tests do in it."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import Request, urlopen

import nbformat

PATIENCE = 300_000
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/themes": {"adaptive-theme": True},
}


class Lab:
    def __init__(self, folder, url, token):
        self.folder, self.url, self.token = folder, url, token

    def api(self, path, method="GET"):
        request = Request(
            f"{self.url}api/{path}", method=method, headers={"Authorization": f"token {self.token}"}
        )
        with urlopen(request, timeout=60) as reply:
            return json.loads(reply.read() or "null")

    def write(self, name, *cells):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)

    def open(self, browser, name, dark=False):
        """Open a notebook in a new tab. `page.emulate_media(color_scheme=...)` changes the theme later."""
        page = browser.new_page(
            viewport={"width": 1280, "height": 900}, color_scheme="dark" if dark else "light"
        )
        page.set_default_timeout(PATIENCE)
        page.goto(f"{self.url}lab/workspaces/{secrets.token_hex(4)}/tree/{name}?token={self.token}")
        self.wait_for_kernel(page)
        return page

    def wait_for_kernel(self, page):
        page.wait_for_function(
            """() => {
                const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
                return kernel?.status === "idle" && kernel.connectionStatus === "connected";
            }""",
            polling=200,
        )

    def command(self, page, name):
        page.evaluate("name => { window.jupyterapp.commands.execute(name) }", name)

    def run_all(self, page):
        self.command(page, "notebook:run-all-cells")

    def stop_kernels(self):
        for session in self.api("sessions"):
            self.api(f"sessions/{session['id']}", "DELETE")


@contextmanager
def start_lab(folder):
    """Serve `folder`, with settings of its own, and stop the server and its kernels afterwards."""
    home, token = folder / ".jupyter", secrets.token_hex(16)
    for name, settings in SETTINGS.items():
        path = home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    places = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    environment = (
        os.environ | {key: str(home / name) for key, name in places.items()} | {"JUPYTER_TOKEN": token}
    )
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    ]
    with (home / "server.log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab", *options]
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while not (found := [file for file in home.glob("runtime/jpserver-*.json") if file.stat().st_size]):
            assert server.poll() is None and time.monotonic() < deadline, (home / "server.log").read_text()
            time.sleep(0.2)
        yield Lab(folder, json.loads(found[0].read_text())["url"], token)
    finally:
        server.terminate()
        server.wait(60)

"""JupyterLab for this project: `jupyter lab --config .jupyter/lab.py`, as `run.py lab` does.

Reading and running change no file. Autosave is off in `overrides.json`, and results are read-only.
"""

from pathlib import Path

from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from tornado.web import HTTPError

HERE = Path(__file__).resolve().parent


def is_result(path: str) -> bool:
    return path.strip("/").startswith(("results/", "figures/"))


class Project(AsyncLargeFileManager):
    def is_writable(self, path: str) -> bool:
        return not is_result(path) and super().is_writable(path)

    async def save(self, model: dict, path: str = "") -> dict:
        if is_result(path):
            raise HTTPError(403, "Only the pipeline writes results. Save it under notebooks/.")
        return await super().save(model, path)


config = get_config()  # noqa: F821 - Jupyter provides it
config.ServerApp.root_dir = str(HERE.parent)
config.ServerApp.contents_manager_class = Project
config.LabApp.app_settings_dir = str(HERE)
config.LabApp.default_url = "/lab/tree/notebooks/README.md"

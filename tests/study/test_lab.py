"""JupyterLab, started as the README starts it, in a browser."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import time

import pytest

from imports import ROOT

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium"),
]
ERRORS = "[data-mime-type='application/vnd.jupyter.error']"
FILES = [".jupyter", "notebooks", "results/mvp"]


def git(*words, cwd):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", *identity, *words], cwd=cwd, text=True)


@pytest.fixture
def lab(tmp_path):
    """A checkout with no fetched data, and the address of its Lab."""
    project, runtime = tmp_path / "project", tmp_path / "runtime"
    for name in FILES:
        shutil.copytree(ROOT / name, project / name)
    for name in ("params.yaml", "README.md", "results/README.md", ".gitignore"):
        shutil.copy(ROOT / name, project / name)
    git("init", "-q", cwd=project)
    git("add", ".", cwd=project)
    git("commit", "-qm", "start", cwd=project)
    (command,) = runpy.run_path(str(ROOT / "run.py"))["STEPS"]["lab"]
    own = {f"JUPYTER_{kind}_DIR": str(runtime) for kind in ("RUNTIME", "CONFIG", "DATA")}
    words = [sys.executable, "-m", *command.split(), "--no-browser", "--allow-root", "--port=0"]
    environment = os.environ | own | {"JUPYTER_PREFER_ENV_PATH": "1"}
    with subprocess.Popen(words, cwd=project, env=environment) as server:
        try:
            while not any(runtime.glob("jpserver-*-open.html")):
                assert server.poll() is None
                time.sleep(0.2)
            about = json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())
            yield project, f"{about['url']}?token={about['token']}"
        finally:
            server.terminate()


def run_all(page):
    page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator("[data-command='runmenu:run-all']").click()
    for state in ("Busy", "Idle"):
        page.get_by_text(f"Python 3 (ipykernel) | {state}").wait_for()


def test_it_opens_on_the_start_page_and_reading_and_running_change_nothing(lab):
    from playwright.sync_api import sync_playwright

    project, address = lab
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.goto(address)
        page.get_by_role("heading", name="Start here").wait_for()
        page.get_by_role("link", name="ETNA on its authors' data").click()
        page.get_by_text("Data: MVP").wait_for()

        page.get_by_text("notebook is read-only").wait_for()
        run_all(page)
        page.locator(".jp-OutputArea", has_text="The released code.").wait_for()
        assert page.locator(ERRORS).count() == 0
        page.keyboard.press("Control+s")

        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.goto(address.replace("?", "lab/tree/notebooks/06_ntf_rank.ipynb?reset&"))
        first = page.locator(".jp-CodeCell .cm-content").first
        first.click()
        page.keyboard.press("Control+End")
        page.keyboard.type('\ndataset = "mvp"')
        run_all(page)
        page.get_by_text("The rest of this notebook is skipped").wait_for()
        assert page.locator(ERRORS).count() == 0
        page.get_by_role("menuitem", name="Settings").click()
        autosave = page.locator("[data-command='docmanager:toggle-autosave']")
        assert "lm-mod-toggled" not in autosave.get_attribute("class")
    assert git("status", "--porcelain", cwd=project) == ""

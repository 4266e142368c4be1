"""The wheel holds the whole service, and runs with no checkout beside it."""

import io
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from benchmarks.servers import running
from benchmarks.service import Costline
from tests.support.examples import code_blocks
from tests.support.tools import free_port

ROOT = Path(__file__).parents[2]
INSTALLED_AS = {"service/costline": "costline", "examples": "costline/examples"}


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments, "--no-deps", "--no-index"], check=True)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, so that no earlier build's leftovers get into the wheel."""
    copy = tmp_path_factory.mktemp("source")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    for name in INSTALLED_AS:
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--no-build-isolation", "--wheel-dir", folder, source)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed_command(wheel, tmp_path_factory):
    environment = tmp_path_factory.mktemp("environment")
    venv.create(environment, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": environment, "platbase": environment})
    pip("--python", shutil.which("python", path=paths["scripts"]), "install", wheel)
    # Lends this environment's libraries. Its own .pth files are not read, so the checkout stays out of reach.
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return shutil.which("costline", path=paths["scripts"])


def test_wheel_holds_every_source_file(source, wheel):
    expected = {
        f"{package}/{file.relative_to(source / folder).as_posix()}"
        for folder, package in INSTALLED_AS.items()
        for file in (source / folder).rglob("*")
        if file.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_installed_wheel_migrates_fits_and_reports(installed_command, tmp_path):
    port = free_port()
    settings = {"COSTLINE_DATABASE_URL": f"sqlite:///{tmp_path / 'costline.db'}", "COSTLINE_API_KEYS": ""}
    command = [installed_command, "serve", "--port", str(port)]
    with running(command, port, "/ready", settings | {"PYTHONPATH": ""}, tmp_path) as server:
        service = Costline(port, server.process)
        dataset_id = service.upload((ROOT / "examples/nuclear.csv").read_bytes())
        model = service.fit(dataset_id=dataset_id, name="Plant cost", target="cost", predictors=["cap"])
        (prediction,) = service.predict(model["id"], rows=[{"cap": 900}])["predictions"]
        report = service.request("GET", f"/v1/models/{model['id']}/report").decode()
        workbook = service.request("GET", f"/v1/models/{model['id']}/workbook")
        first_page = service.request("GET", "/").decode()
        script = service.request("GET", "/app/static/app.js").decode()

    assert prediction["lower"] < prediction["estimate"] < prediction["upper"]
    assert "Plant cost" in report
    assert "<svg" in report
    assert "Nuclear plants" in first_page
    assert "addEventListener" in script
    assert "xl/workbook.xml" in zipfile.ZipFile(io.BytesIO(workbook)).namelist()


def test_the_python_manual_runs_from_the_installed_wheel(installed_command, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = "".join(code_blocks("docs/python.md", "python")) + "print(costline.__file__)"
    python = shutil.which("python", path=Path(installed_command).parent)
    command = [python, "-W", "error::UserWarning", "-c", script]
    ran = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""}, capture_output=True, text=True)

    assert (ran.returncode, ran.stderr) == (0, "")
    assert "'estimate': 551.6" in ran.stdout
    assert Path(ran.stdout.splitlines()[-1]).is_relative_to(Path(installed_command).parents[1])
    assert {"plant.html", "plant.xlsx", "plant.costline", "budget.html"} <= {file.name for file in tmp_path.iterdir()}

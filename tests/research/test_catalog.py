"""The registry, and the jobs and learners that are collected through it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import toy_stories

import talewright
from talewright import papers, registry
from talewright.research.catalog import all_jobs, all_learners

SOURCE = Path(talewright.__file__).parent
DOCS = Path(__file__).parents[2] / "docs"


def test_the_registry_names_every_paper_and_shared_job():
    assert {folder.parent.name for folder in SOURCE.glob("papers/*/__init__.py")} == registry.PAPERS.keys()
    jobs = SOURCE / "research/jobs"
    with_lists = {
        file.relative_to(jobs).parts[0].removesuffix(".py")
        for file in jobs.rglob("*.py")
        if re.search(r"^(JOBS|LEARNERS)\b", file.read_text(encoding="utf-8"), re.MULTILINE)
    }
    assert with_lists == set(registry.SHARED_JOBS)


def test_each_learner_is_listed_once_in_a_job_and_in_the_registry():
    jobs = {job.name: job for job in all_jobs()}
    assert len(jobs) == len(list(all_jobs()))
    learners = [(each.job, each.name) for each in all_learners()]
    assert len(set(learners)) == len(learners)
    assert all(method in jobs[job].methods for job, method in learners)
    listed = {
        (job, m) for paper in registry.PAPERS.values() for job, methods in paper.items() for m in methods
    }
    assert set(learners) - listed == {("faults", "continuity")}
    assert all(method in jobs[job].methods for job, method in listed)


def test_the_manual_lists_every_job():
    table = (DOCS / "researchers.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| \[`([\w-]+)`\]", table, re.MULTILINE)) == {job.name for job in all_jobs()}


@pytest.mark.parametrize(
    ("method", "job"),
    [
        *((method, "illustrate") for method in ("aesop", "unimodal", "one-to-one", "pixel")),
        ("overfeat", "detect"),
        ("rn", "babi"),
        ("mlp", "babi"),
        ("counts", "dialogue"),
    ],
)
def test_a_method_of_several_jobs_has_its_documented_default(method, job):
    assert next(each.job for each in all_learners() if each.name == method) == job


def test_listing_jobs_and_learners_does_not_import_torch():
    code = (
        f"import sys; sys.path.insert(0, {str(SOURCE.parent)!r}); sys.modules['torch'] = None\n"
        "from talewright.research.catalog import all_jobs, all_learners\n"
        "list(all_jobs()), list(all_learners())"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_manuals_new_paper_is_a_folder_and_a_line(tmp_path, monkeypatch):
    page = (DOCS / "adding-a-method.md").read_text(encoding="utf-8")
    (folder := tmp_path / "word_order").mkdir()
    (folder / "__init__.py").touch()
    for name, code in re.findall(r"^### (\w+\.py)$.*?```python\n(.*?)```", page, re.MULTILINE | re.DOTALL):
        (folder / name).write_text(code, encoding="utf-8")
    monkeypatch.setattr(papers, "__path__", [*papers.__path__, str(tmp_path)])
    monkeypatch.setitem(registry.PAPERS, "word_order", {"reorder": ("bag-of-words",)})

    data = toy_stories.write_cloze(tmp_path / "cloze.csv")
    talewright.train("bag-of-words", data, tmp_path / "model", settings={"steps": 60})
    assert talewright.evaluate("reorder", data=data, model=tmp_path / "model").metrics["kendall_tau"] > 0.8

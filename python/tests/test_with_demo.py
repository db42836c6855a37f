"""The installed wheel, against the demo's server. PythonTest starts both."""

import os
import re
import runpy
from pathlib import Path

import gpuacct
import nbclient
import nbformat
import pytest

MANUAL = Path(__file__).parents[2] / "docs/user/python.md"


def test_it_is_the_wheel_that_is_tested():
    assert "python/gpuacct" not in gpuacct.__file__


def test_a_job_has_its_fields_and_its_samples_add_up_to_them():
    job = gpuacct.job("2001_2")
    samples = job.samples()

    assert (job.array_id, job.array_task, job["state"]) == ("2001", 2, "completed")
    assert set(samples.job) == {"2001_2"}
    assert (samples.end - samples.start).sum().total_seconds() == job.gpu_seconds
    busy_seconds = (samples.utilization_pct * samples.measured_seconds).sum() / 100
    assert busy_seconds == pytest.approx(job.busy_gpu_seconds)
    assert list(job.frame().node) == ["sim01"]


def test_a_list_is_a_frame_whose_ids_stay_text():
    frame = gpuacct.jobs(name="lr-*", state=["failed", "timeout"], mine=False).frame()

    assert frame[["job", "exit_code"]].values.tolist() == [["2001_3", 1]]
    assert frame.finding_kinds[0] == ["near_memory_limit"]
    assert str(frame.submit.dt.tz) == "UTC"


def test_a_sweep_by_its_id_and_by_its_name():
    sweep = gpuacct.sweep(2001)

    assert sweep.unused == gpuacct.sweep(name="lr-*", since="2d").unused == ["2001_5", "2001_9"]
    assert sweep.frame().gpu_seconds.sum() == sweep.gpu_seconds
    assert sweep.samples().job.nunique() == 12


def test_a_refusal_has_the_commands_words(monkeypatch):
    with pytest.raises(gpuacct.Error, match="no GPU job --help"):
        gpuacct.job("--help")
    with pytest.raises(gpuacct.Error, match=r"12 parts.*sweep"):
        gpuacct.job(2001)
    monkeypatch.setenv("GPUACCT_PROGRAM", "/none")
    with pytest.raises(gpuacct.Error, match="GPUACCT_PROGRAM"):
        gpuacct.jobs()


def test_a_report_draws_itself_in_a_notebook():
    cells = ["import gpuacct; gpuacct.job(1023)", "gpuacct.sweep(2001)", "gpuacct.jobs(limit=2)"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(one) for one in cells])
    nbclient.NotebookClient(notebook, kernel_name="python3", startup_timeout=300).execute()

    job, sweep, jobs = (cell.outputs[-1].data["text/html"] for cell in notebook.cells)
    assert re.search(r'slow-loader.*<svg.*<path d="M0.0 .*train.*simulated', job)
    assert "5 and 9 never used their GPU" in sweep
    assert sweep.count("<title>") == 12
    assert jobs.count("<tr>") == 3


def test_a_name_stays_text_in_a_notebook():
    job = gpuacct.job("2001_2")
    job["name"] = "<script>"

    assert "&lt;script&gt;" in gpuacct.Jobs([job])._repr_html_()


def test_the_manuals_lines_log_to_mlflow(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "mlruns").as_uri())
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("SLURM_JOB_ID", "1020")
    lines = re.search(r"```python\n(import gpuacct, mlflow.*?)```", MANUAL.read_text(), re.DOTALL)
    (tmp_path / "lines.py").write_text(lines[1])
    names = runpy.run_path(tmp_path / "lines.py", {"train": lambda: None})

    metrics = names["mlflow"].last_active_run().data.metrics
    assert metrics["gpu/gpu_count"] == 4
    assert metrics["gpu/phase/step_1/utilization_pct"] > metrics["gpu/utilization_pct"] > 80
    assert "gpu/record_id" not in metrics


def test_a_phase_passes_a_fault_on_and_needs_no_command(monkeypatch):
    monkeypatch.setitem(os.environ, "GPUACCT_PROGRAM", "/none")
    with pytest.raises(KeyError), gpuacct.phase("train\0"):
        raise KeyError
    with pytest.warns(UserWarning, match="cannot be run"):
        assert gpuacct.figures() == {}

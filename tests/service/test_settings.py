from pathlib import Path

import pytest
from click.testing import CliRunner

from gazeserver.cli import COMMANDS, commands
from gazeserver.cli.options import load_settings
from gazeserver.core.settings import CoreSettings
from gazeserver.service.settings import ServerSettings


@pytest.fixture
def config(tmp_path):
    return tmp_path / "gazeserver.toml"


def test_flags_beat_the_environment_which_beats_the_file(config, monkeypatch):
    config.write_text("port = 1\nbudget_ms = 1\nmax_headsets = 1")
    monkeypatch.setenv("GAZESERVER_PORT", "2")
    monkeypatch.setenv("GAZESERVER_BUDGET_MS", "2")
    settings = load_settings(ServerSettings, {"port": "3", "budget_ms": None}, config)
    assert (settings.port, settings.budget_ms, settings.max_headsets) == (3, 2, 1)


def test_a_file_as_notepad_saves_it_serves_every_command(config):
    config.write_bytes("\ufeff# Lab\r\n\r\nMonitor-Port = 7\r\nrecord = 'out'\r\nStabilizer = 'One-Euro'\r\n".encode())
    settings = load_settings(ServerSettings, {}, config)
    assert (settings.monitor_port, settings.record) == (7, config.parent / Path("out"))
    assert load_settings(CoreSettings, {}, config).stabilizer == "one-euro"


@pytest.mark.parametrize(
    ("flags", "environment", "file", "named"),
    [
        (["--port", "70000"], {}, "", "--port is '70000'"),
        (["--budget-ms", "nan"], {}, "", "--budget-ms"),
        (["--stabilizer", "kalman"], {}, "", "--stabilizer"),
        (["--lsl-mapping", "m.toml"], {}, "", "lsl_stream"),
        ([], {"GAZESERVER_LAN": "perhaps"}, "", "GAZESERVER_LAN is 'perhaps'"),
        ([], {"GAZESERVER_PROT": "1"}, "", "did you mean port"),
        ([], {}, "smoothnes = 1", "did you mean smoothness"),
        ([], {}, "smoothness = 7", "smoothness in"),
        ([], {}, "port = 1\nPORT = 2", "set twice"),
        ([], {}, "port = ", "line 1"),
        ([], {}, r'record = "C:\temp\runs"', "single quotes"),
        ([], {}, "port = " + "[" * 9999, "not valid TOML"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_wrong_setting_is_named(config, flags, environment, file, named):
    config.write_text(file + "\n")
    result = CliRunner().invoke(commands, [*flags, "--config", str(config)], env=environment)
    assert result.exit_code in (1, 2)
    assert named in result.output


def test_help_lists_every_command():
    listed = CliRunner().invoke(commands, ["--help"]).output
    assert all(f"\n  {name} " in listed for name in COMMANDS)

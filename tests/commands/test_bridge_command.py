from pathlib import Path

import pytest

from mordor_lab.__main__ import main

pytestmark = pytest.mark.usefixtures("empty_working_directory")


def test_no_run_crosses_in_50_episodes_and_epsilon_1_ranks_first(capsys):
    main(["bridge", "--runs", "10"])
    output = capsys.readouterr().out
    assert output.split().count("0.0%") == 20
    assert "The best success rate is 0.0%, and 99% is required." in output
    assert "The best configuration after 2,000 episodes is epsilon 1, alpha" in output
    assert Path("plots/lab/bridge.png").exists()

import pytest
from support.pacman_envs import make_walled_env

from mordor_lab import PacmanEnv
from mordor_lab.pacman.maze import STOP, Maze


def test_parser_ignores_bom_crlf_indentation_and_blank_lines():
    text = "\ufeff\r\n  %%%%% \r\n  %P.G%\r\n\r\n  %%%%%\r\n"
    env = PacmanEnv(text, render_mode="ansi")
    observation, info = env.reset()
    assert observation == (6, (8, STOP), (1,))
    assert env.render() == "%%%%%\n%P.G%\n%%%%%\n"


def test_trailing_walls_are_ignored():
    assert Maze("%%%%\n%P.%%\n%%%%%%").rows == ["%%%%", "%P.%", "%%%%"]


def test_large_maze_has_too_many_states_for_a_q_table():
    maze = Maze("large")
    assert len(maze.pellets) >= 50
    assert len(maze.ghost_starts) == 2


def test_ghost_order_is_by_number_then_column_then_descending_row():
    maze = make_walled_env("2G 1", "PGo.").maze
    positions = [divmod(cell, maze.width) for cell in maze.ghost_starts]
    assert positions == [(2, 2), (1, 2), (1, 4), (1, 1)]


def test_ghost_order_is_row_major_without_capsules():
    assert make_walled_env("2G 1", "PG .").maze.ghost_starts == [7, 8, 10, 14]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("huge", "unknown layout 'huge'.*large, medium, mediumClassic"),
        ("", "one Pacman"),
        ("%%%%%\n%PP.%\n%%%%%", r"one Pacman \(P\), not 2"),
        ("%%%%\n%PG%\n%%%%", "at least one pellet"),
        ("%%%%\n%Px%\n%%%%", "row 2, column 3: unknown symbol 'x'"),
        ("%%%%%\n%P.%\n%%%%%", "row 2 has 4 cells, but row 1 has 5"),
        ("%%%%\n%P.%%%\n%..%G%\n%%%%%%", "row 3 has 6 cells, but row 1 has 4"),
        ("%%%%\n%P.% %\n%%%%%%", "row 2 has 6 cells, but row 1 has 4"),
        ("%%%%\n%P..\n%%%%", "row 2, column 4: .* walls"),
        ("%%%%%\n%P%.%\n%%%%%", "row 2, column 4 is unreachable"),
        ("%%%%%%\n%P.%G%\n%%%%%%", "row 2, column 5 is unreachable"),
    ],
)
def test_invalid_maze_error_names_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        PacmanEnv(text)


def test_maze_size_limit_is_2500_cells():
    rows = ["P" + "." * 47] + [" " * 48] * 47
    assert make_walled_env(*rows).maze.size == 2500
    with pytest.raises(ValueError, match="2,550 cells; the maximum is 2,500"):
        make_walled_env(*rows, " " * 48)

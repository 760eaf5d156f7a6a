"""Parse and validate a Pacman maze, and build its graph of open cells."""

from pathlib import Path

from mordor_env import DOWN, LEFT, RIGHT, UP, InvalidInputError
from mordor_lab.layout_text import resolve_layout_text

STOP = 4  # the fifth action, and the heading of a ghost that has not moved yet

WALL = "%"
PELLET = "."
CAPSULE = "o"
PACMAN = "P"
GHOSTS = "G1234"
EMPTY = " "
SYMBOLS = WALL + PELLET + CAPSULE + PACMAN + GHOSTS + EMPTY

MAX_CELLS = 2_500
MAZE_FILES = sorted(Path(__file__).parent.glob("mazes/*.lay"))
MAZES = {path.stem: path.read_text() for path in MAZE_FILES}


class Maze:
    """The static part of a Pacman env. A cell is the index `row * width + column`.

    `successors[cell][action]` is the next cell, for each open cell and legal action.
    """

    def __init__(self, layout: str) -> None:
        self.rows = parse_maze(resolve_layout_text(layout, MAZES))
        self.cells = "".join(self.rows)  # the symbol of each cell
        self.size = len(self.cells)  # walls included
        self.width = len(self.rows[0])
        self.height = len(self.rows)

        self.pacman_start = self.cells.index(PACMAN)
        self.pellets = self.find_cells(PELLET)
        self.capsules = self.find_cells(CAPSULE)
        self.food_cells = self.pellets + self.capsules
        self.food_index = {cell: index for index, cell in enumerate(self.food_cells)}
        self.ghost_starts = self.find_cells(GHOSTS)  # in turn order
        if self.capsules:  # only then can the ghosts' turn order matter
            self.ghost_starts.sort(key=self.get_ghost_sort_key)

        self.offsets = {UP: -self.width, DOWN: self.width, LEFT: -1, RIGHT: 1, STOP: 0}
        self.successors = {}
        for cell, symbol in enumerate(self.cells):
            if symbol != WALL:
                self.successors[cell] = self.find_successors(cell)
        self.validate_connectivity()

    def find_cells(self, symbols: str) -> list[int]:
        """Return the cells that hold any of `symbols`, in row-major order."""
        return [cell for cell, symbol in enumerate(self.cells) if symbol in symbols]

    def get_ghost_sort_key(self, cell: int) -> tuple[str, int, int]:
        """Order ghosts by number (G is 1), then from the left, then from the bottom."""
        ghost_number = self.cells[cell].replace("G", "1")
        row, column = divmod(cell, self.width)
        return ghost_number, column, -row

    def find_successors(self, cell: int) -> dict[int, int]:
        """Return the next cell of each of Pacman's legal actions in `cell`."""
        successors = {}
        for action, offset in self.offsets.items():
            if self.cells[cell + offset] != WALL:
                successors[action] = cell + offset
        return successors

    def run_breadth_first_search(self, origin: int) -> dict[int, int]:
        """Return the distance from `origin` to each reachable cell, nearest first."""
        distances = {origin: 0}
        queue = [origin]
        for cell in queue:  # the queue grows during the iteration
            for neighbor in self.successors[cell].values():
                if neighbor not in distances:
                    distances[neighbor] = distances[cell] + 1
                    queue.append(neighbor)
        return distances

    def validate_connectivity(self) -> None:
        """Reject unreachable pellets and ghosts. Pacman can win without a capsule."""
        reachable = self.run_breadth_first_search(self.pacman_start)
        for cell in self.find_cells(PELLET + GHOSTS):
            if cell not in reachable:
                row, column = divmod(cell, self.width)
                raise InvalidInputError(
                    f"row {row + 1}, column {column + 1} is unreachable: "
                    "walls separate it from Pacman"
                )


def parse_maze(text: str) -> list[str]:
    """Return the nonblank rows of a valid maze, truncated to the first row's width."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    rows = [line[: len(lines[0])] for line in lines]
    cells = "".join(rows)
    if len(cells) > MAX_CELLS:
        raise InvalidInputError(
            f"the maze has {len(cells):,} cells; the maximum is {MAX_CELLS:,}"
        )
    validate_row_widths(lines)
    validate_symbols(rows)
    pacman_count = cells.count(PACMAN)
    if pacman_count != 1:
        raise InvalidInputError(f"the maze needs one Pacman (P), not {pacman_count}")
    if PELLET not in cells:
        raise InvalidInputError("the maze needs at least one pellet (.)")
    return rows


def validate_row_widths(lines: list[str]) -> None:
    """Reject unequal rows, but allow trailing walls as in Berkeley's capsuleClassic."""
    for row_number, line in enumerate(lines, start=1):
        width = len(lines[0])
        suffix = line[width:]
        if len(line) < width or suffix != WALL * len(suffix):
            raise InvalidInputError(
                f"row {row_number} has {len(line)} cells, but row 1 has {width}"
            )


def validate_symbols(rows: list[str]) -> None:
    """Reject unknown symbols, and border cells that are not walls."""
    for row_number, row in enumerate(rows, start=1):
        for column_number, symbol in enumerate(row, start=1):
            location = f"row {row_number}, column {column_number}"
            if symbol not in SYMBOLS:
                raise InvalidInputError(
                    f"{location}: unknown symbol {symbol!r}; "
                    "use % . o P G 1-4 or a space"
                )
            is_border = row_number in (1, len(rows)) or column_number in (1, len(row))
            if is_border and symbol != WALL:
                raise InvalidInputError(
                    f"{location}: the maze needs walls (%) along its whole border"
                )

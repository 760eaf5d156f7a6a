"""Render a Pacman state as an image, with matplotlib artists that each frame reuses."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Wedge
from matplotlib.path import Path

from mordor_lab.pacman.ghosts import Ghost, get_occupied_cells
from mordor_lab.pacman.maze import WALL, Maze
from mordor_lab.pacman.observation import Food

CELL_INCHES = 0.3
MAX_MAZE_INCHES = 6
DOTS_PER_INCH = 80
POINTS_PER_INCH = 72

# Sizes, as fractions of a cell's side.
PACMAN_RADIUS = 0.45
GHOST_SIZE = 0.85
EYE_SIZE = 0.2
EYE_OFFSET_X = 0.17
EYE_OFFSET_Y = 0.1
PELLET_SIZE = 0.18
CAPSULE_SIZE = 0.5
SCORE_SIZE = 0.55

# Half the angle of Pacman's mouth.
OPEN_MOUTH_DEGREES = 40
NARROW_MOUTH_DEGREES = 15

FOOD_COLOR = "#ffe0c0"
GHOST_COLORS = ("#ff3b30", "#ff9ce0", "#35e0e0", "#ffb040")
SCARED_COLOR = "#4466ff"


class MazeRenderer:
    """The figure of a maze. A cell's center is (column, row), with row 0 at the top."""

    def __init__(self, maze: Maze) -> None:
        self.maze = maze
        cell_inches = min(CELL_INCHES, MAX_MAZE_INCHES / max(maze.width, maze.height))
        cell_points = cell_inches * POINTS_PER_INCH
        row_count = maze.height + 1  # the last row shows the score
        figure_size = (cell_inches * maze.width, cell_inches * row_count)
        figure = Figure(figure_size, DOTS_PER_INCH)
        figure.set_facecolor("black")
        self.canvas = FigureCanvasAgg(figure)
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set(xlim=(-0.5, maze.width - 0.5), ylim=(row_count - 0.5, -0.5))
        axes.axis("off")
        draw_walls(axes, maze)

        # scatter() takes each marker size as an area. A higher zorder is drawn on top.
        sizes = [PELLET_SIZE] * len(maze.pellets) + [CAPSULE_SIZE] * len(maze.capsules)
        self.food_areas = (cell_points * np.array(sizes)) ** 2
        self.food = axes.scatter([], [], color=FOOD_COLOR, linewidth=0)
        self.food.set_offsets([self.get_cell_center(cell) for cell in maze.food_cells])
        self.pacman = Wedge((0, 0), PACMAN_RADIUS, 0, 360, color="yellow", zorder=3)
        axes.add_patch(self.pacman)
        ghost_area = (GHOST_SIZE * cell_points) ** 2
        self.ghosts = axes.scatter(
            [], [], ghost_area, marker=make_ghost_marker(), linewidth=0, zorder=4
        )
        eye_area = (EYE_SIZE * cell_points) ** 2
        self.eyes = axes.scatter([], [], eye_area, "black", edgecolor="white", zorder=5)
        font_size = SCORE_SIZE * cell_points
        self.score_text = axes.text(
            0, maze.height, "", color="white", size=font_size, va="center"
        )

    def get_cell_center(self, cell: int) -> tuple[int, int]:
        """Return the data coordinates (x, y) of the center of `cell`."""
        row, column = divmod(cell, self.maze.width)
        return column, row

    def update_pacman(
        self, cell: int, previous_cell: int, is_mouth_narrow: bool
    ) -> None:
        """Position Pacman on `cell`, facing away from `previous_cell`."""
        x, y = self.get_cell_center(cell)
        previous_x, previous_y = self.get_cell_center(previous_cell)
        heading = math.degrees(math.atan2(y - previous_y, x - previous_x))
        half_angle = NARROW_MOUTH_DEGREES if is_mouth_narrow else OPEN_MOUTH_DEGREES
        self.pacman.set(
            center=(x, y), theta1=heading + half_angle, theta2=heading - half_angle
        )

    def update_ghosts(self, ghosts: Sequence[Ghost]) -> None:
        """Set the position and the color of each ghost."""
        if not ghosts:
            return
        positions = []
        colors = []
        eye_positions = []
        for index, ghost in enumerate(ghosts):
            cells = get_occupied_cells(self.maze, ghost)
            centers = [self.get_cell_center(cell) for cell in cells]
            x, y = np.mean(centers, axis=0)
            positions.append((x, y))
            eye_positions.append((x - EYE_OFFSET_X, y - EYE_OFFSET_Y))
            eye_positions.append((x + EYE_OFFSET_X, y - EYE_OFFSET_Y))
            if ghost.is_scared:
                colors.append(SCARED_COLOR)
            else:
                colors.append(GHOST_COLORS[index % len(GHOST_COLORS)])
        self.ghosts.set(offsets=positions, color=colors)
        self.eyes.set_offsets(eye_positions)

    def render_pixels(self, food: Food, score: float) -> np.ndarray:
        """Return the figure as an RGBA array of shape (height, width, 4)."""
        self.food.set_sizes(self.food_areas * food)  # eaten food gets an area of 0
        self.score_text.set_text(f"Score {score:.0f}")
        self.canvas.draw()
        return np.array(self.canvas.buffer_rgba())


def draw_walls(axes: Axes, maze: Maze) -> None:
    """Draw the walls' contour. Upsampling by 2 makes its corners sharper."""
    symbols = np.array([list(row) for row in maze.rows])
    wall_mask = symbols == WALL
    upsampled = wall_mask.repeat(2, axis=0).repeat(2, axis=1)
    padded = np.pad(upsampled, 1)  # so that the border wall has an outer contour
    extent = (-0.75, maze.width - 0.25, -0.75, maze.height - 0.25)
    axes.contour(padded, levels=[0.99], extent=extent, colors="blue")


def make_ghost_marker() -> Path:
    """Return a ghost's outline: a semicircle above a zigzag."""
    angles = np.linspace(0, np.pi, 12)
    semicircle = np.column_stack([np.cos(angles), np.sin(angles)])
    zigzag_y = [-1, -0.6, -1, -0.6, -1, -0.6, -1]
    zigzag = np.column_stack([np.linspace(-1, 1, len(zigzag_y)), zigzag_y])
    return Path(np.vstack([semicircle, zigzag]))

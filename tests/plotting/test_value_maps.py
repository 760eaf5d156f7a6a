import numpy as np
import pytest

from mordor_lab.experiments.solve import ValueEstimate
from mordor_lab.plotting.value_maps import ValuePanel, plot_q_values, plot_state_values


@pytest.mark.parametrize("rounding_error", [0, 1e-13])
def test_nearly_constant_values_get_nonzero_color_range(rounding_error):
    V = np.array([0, rounding_error])
    panels = [ValuePanel("Exact", V), ValuePanel("Error", V, is_error=True)]
    figure = plot_state_values("", np.array([["Start", "."]]), panels)
    value_axes, error_axes = figure.axes
    assert value_axes.images[0].get_clim() == pytest.approx((0, 1))
    assert error_axes.images[0].get_clim() == pytest.approx((-1, 1))


def test_q_values_within_the_tie_tolerance_are_all_bold():
    Q = np.array([[1, 1 - 1e-9, 0.9, -np.inf]])
    estimate = ValueEstimate("Exact", Q.max(axis=1), Q, np.array([0]), gamma=0.9)
    [axes] = plot_q_values("", np.array([["."]]), [estimate]).axes
    assert [text.get_fontweight() for text in axes.texts] == ["bold", "bold", "normal"]

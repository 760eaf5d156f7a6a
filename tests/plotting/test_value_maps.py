import numpy as np
import pytest

from mordor_lab.plotting.value_maps import ValuePanel, plot_state_values


@pytest.mark.parametrize("rounding_error", [0, 1e-13])
def test_nearly_constant_values_get_nonzero_color_range(rounding_error):
    V = np.array([0, rounding_error])
    panels = [ValuePanel("Exact", V), ValuePanel("Error", V, is_error=True)]
    figure = plot_state_values("", np.array([["Start", "."]]), panels)
    value_axes, error_axes = figure.axes
    assert value_axes.images[0].get_clim() == pytest.approx((0, 1))
    assert error_axes.images[0].get_clim() == pytest.approx((-1, 1))

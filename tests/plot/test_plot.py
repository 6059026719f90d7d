"""What `plot` draws, read back from Matplotlib's artists."""

import pickle
import sys

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from tests.cases import CASES
from tests.processes import run

DATA = np.random.default_rng(0).standard_normal(500)


@pytest.fixture
def ax():
    """Whatever a test has drawn must also render, with no warning."""
    figure = Figure()
    yield figure.add_subplot()
    figure.draw_without_rendering()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def stems(ax):
    return np.array([top for lines in ax.collections for _, top in lines.get_segments()])


@pytest.mark.parametrize("kind", ["pdf", "cdf", "sf"])
def test_a_curve_is_the_function(kind, ax):
    assert nd.Normal(1.0, 2.0).plot(kind, ax=ax) is ax
    x, y = ax.lines[0].get_data()
    assert_allclose(y, getattr(stats.norm(1, 2), kind)(x), rtol=1e-12)
    assert -7 < x[0] < -5
    assert 7 < x[-1] < 9
    assert legend(ax) == ["Normal\nloc=1, scale=2"]


def test_a_heavy_tail_is_cut_and_its_histogram_keeps_the_scale(ax):
    data = np.random.default_rng(0).standard_cauchy(20_000)
    nd.Cauchy().plot(data=data, ax=ax)
    x = ax.lines[0].get_xdata()
    assert 6 < x[-1] < 15
    assert -15 < x[0] < -6
    heights, edges, _ = ax.patches[0].get_data()
    assert heights @ np.diff(edges) == pytest.approx(np.mean((data >= x[0]) & (data <= x[-1])))
    assert_allclose(heights, np.diff(stats.cauchy.cdf(edges)) / np.diff(edges), atol=0.02)


def test_a_small_narrow_distant_mode_is_drawn(ax):
    nd.MixtureSameFamily(nd.Categorical([0.95, 0.05]), nd.Normal([0, 1e4], [1, 0.1])).plot(ax=ax)
    x, y = ax.lines[0].get_data()
    assert y[x > 9000].max() == pytest.approx(0.05 * stats.norm.pdf(0, 0, 0.1), rel=0.01)


def test_a_pole_does_not_flatten_the_curve(ax):
    nd.Gamma(0.5, 1.0).plot(ax=ax)
    assert 2 < ax.get_ylim()[1] < 10


def test_counts_are_stems_over_frequencies(ax):
    nd.Poisson(4.0).plot(data=[2, 2, 3, 7], ax=ax)
    x, y = stems(ax).T
    assert_array_equal(x, np.arange(12))
    assert_allclose(y, stats.poisson.pmf(x, 4), rtol=1e-12)
    bars = [(bar.get_center()[0], bar.get_height()) for bar in ax.patches]
    assert_allclose(bars, [(2, 0.5), (3, 0.25), (7, 0.25)])


def test_many_counts_are_an_outline_over_whole_bins(ax):
    nd.Poisson(1e6).plot(data=np.random.default_rng(0).poisson(1e6, 500), ax=ax)
    x, y = ax.lines[0].get_data()
    assert not ax.collections
    assert_allclose(y, stats.poisson.pmf(x, 1e6), rtol=1e-7)
    assert (ax.patches[0].get_data().edges % 1 == 0.5).all()


def test_a_discrete_tail_is_steps(ax):
    nd.Poisson(4.0).plot("sf", [2, 2, 3, 7], ax)
    law, data = ax.lines
    assert law.get_drawstyle() == data.get_drawstyle() == "steps-post"
    assert_allclose(law.get_ydata(), stats.poisson.sf(law.get_xdata(), 4), rtol=1e-12)
    assert_array_equal(data.get_xydata()[1:-1], [(2, 0.5), (3, 0.25), (7, 0)])


def test_stems_need_not_stand_on_integers(ax):
    nd.TransformedDistribution(nd.Poisson(4.0), nd.AffineTransform(0.1, 0.3)).plot(ax=ax)
    x, y = stems(ax).T
    assert_allclose(x, 0.1 + 0.3 * np.arange(12))
    assert_allclose(y, stats.poisson.pmf(np.arange(12), 4), rtol=1e-12)


def test_point_masses_are_stems_apart_from_the_density(ax):
    nd.Censored(nd.Normal(), high=1.0).plot(data=DATA.clip(max=1.0), ax=ax)
    assert_allclose(stems(ax), [(1, stats.norm.sf(1))])
    x, y = ax.lines[0].get_data()
    assert_allclose(y, np.where(x < 1, stats.norm.pdf(x), 0), rtol=1e-12)
    assert_allclose(ax.lines[-1].get_xydata(), [(1, np.mean(DATA >= 1))])
    heights, edges, _ = ax.patches[0].get_data()
    assert heights @ np.diff(edges) == pytest.approx(np.mean(DATA < 1))


def test_a_qq_plot_pairs_ranks_with_quantiles(ax):
    nd.Normal().plot("qq", DATA, ax)
    x, y = ax.lines[0].get_data()
    assert_allclose(x, stats.norm.ppf((np.arange(500) + 0.5) / 500), rtol=1e-12)
    assert_array_equal(y, np.sort(DATA))


def test_a_long_qq_plot_is_thinned_but_keeps_its_extremes(ax):
    nd.Normal().plot("qq", np.arange(100_000), ax)
    x, y = ax.lines[0].get_data()
    assert len(y) <= 2000
    assert {0, 1, 2, 99_997, 99_998, 99_999} <= set(y)
    assert_allclose(x, stats.norm.ppf((y + 0.5) / 1e5), rtol=1e-10)


def test_a_small_batch_is_named_by_what_varies(ax):
    nd.Truncated(nd.Normal([[0.0], [1.0]], 2.0), high=[3, 4]).plot("cdf", ax=ax)
    assert legend(ax) == ["loc=0, high=3", "loc=0, high=4", "loc=1, high=3", "loc=1, high=4"]
    x, y = ax.lines[2].get_data()
    assert_allclose(y, stats.truncnorm.cdf(x, -np.inf, 1, 1, 2), rtol=1e-10)


def test_equal_laws_are_named_by_index_and_may_each_have_data(ax):
    nd.Normal([0.0, 0.0]).plot("qq", np.column_stack([DATA, 2 * DATA]), ax)
    assert legend(ax) == ["[0]", "[1]"]
    assert_array_equal(ax.lines[1].get_ydata(), np.sort(2 * DATA))


def test_a_large_batch_has_no_legend(ax):
    nd.Normal(np.arange(11.0)).plot(ax=ax)
    assert len(ax.lines) == 11
    assert ax.get_legend() is None


def test_the_axes_own_limits_and_scale_are_followed(ax):
    ax.set(xscale="log", xlim=(1e-3, 1e3), ylabel="mine")
    nd.Cauchy().plot("sf", ax=ax)
    x = ax.lines[0].get_xdata()
    assert (x[0], x[-1], ax.get_ylabel()) == (1e-3, 1e3, "mine")
    assert np.diff(np.log(x)).max() < 0.02


def test_log_axes_show_the_tail(ax):
    ax.set(xscale="log", yscale="log")
    nd.Cauchy().plot("sf", DATA, ax)
    assert ax.lines[0].get_ydata().min() == pytest.approx(1e-3)


def test_a_fit_plots_its_law_on_the_current_axes():
    fit = nd.Normal.fit(DATA)
    stored = pickle.dumps(fit)
    pyplot.switch_backend("agg")
    try:
        ax = fit.plot("cdf", DATA)
        assert ax is pyplot.gca()
    finally:
        pyplot.close()
    x, y = ax.lines[0].get_data()
    assert_allclose(y, stats.norm.cdf(x, DATA.mean(), DATA.std()), rtol=1e-10)
    assert legend(ax)[1] == "data"
    assert pickle.dumps(fit) == stored


@pytest.mark.parametrize(
    ("d", "arguments", "error", "message"),
    [
        (nd.Normal(), {"kind": "pmf"}, ValueError, "kind must be"),
        (nd.Normal(), {"kind": DATA}, ValueError, "kind must be"),
        (nd.Normal(), {"kind": "qq"}, ValueError, "needs data"),
        (nd.Normal(), {"data": []}, ValueError, "rows > 0"),
        (nd.Normal(), {"data": np.ones((3, 2))}, ValueError, r"got \(3, 2\)"),
        (nd.Normal(), {"data": [1, np.nan]}, ValueError, "got nan in row 1"),
        (nd.Normal(), {"data": ["a"]}, TypeError, "data"),
        (nd.Normal(), {"ax": [None]}, TypeError, "one Matplotlib Axes"),
        (nd.Normal(np.zeros(1001)), {}, ValueError, "1 to 1000 laws"),
        (nd.Normal([]), {}, ValueError, "1 to 1000 laws"),
        (nd.Normal(1e301), {}, ValueError, "cannot be drawn"),
        (nd.Normal(0.0, -1.0, validate_args=False), {}, ValueError, "invalid"),
        (nd.ComplexNormal(), {}, NotImplementedError, "real univariate"),
        (nd.Independent(nd.Normal([0.0, 1.0]), 1), {}, NotImplementedError, "real univariate"),
    ],
)
def test_a_refusal_draws_nothing(d, arguments, error, message, ax):
    with pytest.raises(error, match=message):
        d.plot(**{"ax": ax} | arguments)
    assert not ax.has_data()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.axes", None)
    with pytest.raises(ImportError, match="`plot` extra"):
        nd.Normal().plot()


def test_importing_us_imports_neither_matplotlib_nor_scipy_stats():
    script = "import sys, numbadist; print({'matplotlib', 'scipy.stats'} & set(sys.modules))"
    assert run(script) == "set()"


@pytest.mark.exhaustive
def test_angles_are_moved_to_the_turn_about_loc(ax):
    nd.VonMises(3.0, 2.0).plot("qq", [-3.0, 3.0], ax)
    assert_allclose(ax.lines[0].get_ydata(), [3.0, 2 * np.pi - 3])


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "case", [case for case in CASES if case.family is not nd.ComplexNormal], ids=lambda c: c.name
)
def test_every_family_shows_its_body(case, ax):
    d = case.typical()
    d.plot(ax=ax)
    low, high = ax.get_xlim()
    assert low <= d.icdf(0.2) <= d.icdf(0.8) <= high
    assert 0 < np.nanmax(ax.lines[0].get_ydata()) < ax.get_ylim()[1] < np.inf

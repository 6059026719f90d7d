"""At every mix of extreme valid parameters and values, answers stay sane and nothing hangs."""

import itertools
import random

import numpy as np

from tests.cases import has_tails, over_cases

HUGE = np.finfo(float).max
MAGNITUDES = [
    0,
    5e-324,
    1e-300,
    1e-150,
    1e-17,
    1e-3,
    0.5,
    1,
    2,
    30,
    1e3,
    2**53,
    1e31,
    1e150,
    1e300,
    HUGE,
    np.inf,
]
NUMBERS = np.unique([sign * size for size in MAGNITUDES for sign in (-1.0, 1.0)])
MOST_MIXES = 600  # which is all of them, up to two parameters
LEVELS = np.array([0, 5e-324, 1e-300, 1e-17, 0.01, 0.5, 0.7, 1 - 2.0**-53, 1])


def every_valid_mix(case):
    def is_valid(params):
        try:
            case.family(**params)
        except ValueError:
            return False
        return True

    if "edges" in case.ranges:
        rng, sizes = np.random.default_rng(0), NUMBERS[NUMBERS >= 0]
        pairs = ((rng.choice(sizes, 2), np.sort(rng.choice(NUMBERS, 3))) for _ in range(2000))
        mixes = [{"weights": weights, "edges": edges} for weights, edges in pairs]
    elif case.row:
        mixes = [dict.fromkeys(case.ranges, row) for row in itertools.product(NUMBERS, repeat=2)]
    else:
        mixes = [
            dict(zip(case.ranges, mix, strict=True))
            for mix in itertools.product(NUMBERS, repeat=len(case.ranges))
        ]
    random.Random(0).shuffle(mixes)
    valid = list(itertools.islice(filter(is_valid, mixes), MOST_MIXES))
    return case.family(**{name: [params[name] for params in valid] for name in case.ranges})


def assert_all(good, d, what, points=None):
    if not good.all():
        *point, element = np.argwhere(~good)[0]
        params = {name: value[element] for name, value in d.params.items()}
        where = f" at {points[point]}" if point else ""
        raise AssertionError(f"{what} fails {(~good).sum()} times, first for {params}{where}")


@over_cases(has_tails)
def test_densities_and_tails(case):
    d, x = every_valid_mix(case), NUMBERS[:, None]
    for name in ("log_prob", "prob"):
        assert_all(~np.isnan(getattr(d, name)(x)), d, name, NUMBERS)
    cdf, sf, log_cdf, log_sf = d.cdf(x), d.sf(x), d.log_cdf(x), d.log_sf(x)
    assert_all((cdf >= 0) & (sf >= 0) & (abs(cdf + sf - 1) < 1e-15), d, "cdf + sf", NUMBERS)
    assert_all(np.diff(cdf, axis=0) >= -1e-15, d, "a rising cdf", NUMBERS)
    for logarithm, plain in ((log_cdf, cdf), (log_sf, sf)):
        assert_all(
            np.isclose(np.exp(logarithm), plain, rtol=1e-12, atol=1e-305), d, "a log tail", NUMBERS
        )


@over_cases(has_tails)
def test_quantiles_are_ordered(case):
    d = every_valid_mix(case)
    for quantiles in (d.icdf(LEVELS[:, None]), -d.isf(LEVELS[:, None])):
        lower, higher = quantiles[:-1], quantiles[1:]
        with np.errstate(over="ignore"):
            assert_all(
                (lower <= higher) | np.isclose(lower, higher, rtol=1e-13, atol=0),
                d,
                "order",
                LEVELS,
            )


@over_cases(has_tails)
def test_draws_summaries_and_gradients_are_never_nan(case):
    d = every_valid_mix(case)
    x = d.sample(50)
    assert_all(d.support.check(x).all(axis=0), d, "sample")
    for name, value in case.summaries(d).items():
        # Where a law has no mean, it may have no variance either.
        assert_all(~np.isnan(value) | (np.isnan(d.mean) & (name != "entropy")), d, name)
    for method in ("grad_log_prob", "grad_log_cdf", "grad_log_sf")[
        : 3 if case.offers("grad_tail") or case.row else 1
    ]:
        for name, gradient in getattr(d, method)(NUMBERS[:, None]).items():
            fine = ~np.isnan(gradient).reshape(NUMBERS.size, *d.batch_shape, -1).any(axis=-1)
            assert_all(fine, d, f"{method} in {name}", NUMBERS)
    for name, gradient in (d.grad_entropy() if case.offers("grad_entropy") else {}).items():
        assert_all(~np.isnan(gradient), d, f"grad_entropy in {name}")
    if case.offers("fisher_information"):
        assert_all(~np.isnan(d.fisher_information()).any(axis=(1, 2)), d, "fisher_information")
    for name, gradient in (d.rsample_vjp()[1](1.0) if case.has_pullback else {}).items():
        assert_all(~np.isnan(gradient), d, f"the pullback to {name}")

"""Call every method of a family once, on a device."""

import numpy as np

from tests.cases import TAILS


def every_result(case, dtype, device):
    home = case.batched((5,), dtype)
    d, x = home.to(device), home.sample(3, rng=0)
    x = x if x.dtype.kind == "c" else x.astype(dtype)
    levels = np.array([[1e-20], [0.31], [0.77]], dtype)
    results = {"sample": d.sample(3, rng=0), "log_prob": d.log_prob(x)}
    if dtype is np.float32 and not (
        case.representative or d._form.law.formulas["log_prob"].float32_safe
    ):
        return results  # the rest are the float64 kernels, with other loads and stores
    results |= case.summaries(d)
    for name in {"mode", "probs", "logits", "rate"} - set(case.lacks):
        if isinstance(getattr(case.family, name, None), property) and name not in case.ranges:
            results[name] = getattr(d, name)
    for name in {"prob", *TAILS} - set(case.lacks):
        results[name] = getattr(d, name)(levels if name in ("icdf", "isf") else x)
    if case.representative:
        results["log_likelihood"] = d.log_likelihood(x)
    results["weighted"], summed = d.log_likelihood_and_grad(x, levels)
    gradients = {"partial": d.grad_log_prob(x), "summed": summed}
    if case.offers("grad_tail") or case.row:
        gradients |= {"lower": d.grad_log_cdf(x), "upper": d.grad_log_sf(x)}
    if case.offers("grad_entropy") or case.row:
        gradients["entropy"] = d.grad_entropy()
    if case.offers("fisher_information") or (case.row and case.discrete):
        results["information"] = d.fisher_information()
    if case.has_pullback:
        gradients["pullback"] = d.rsample_vjp(3, rng=0)[1](levels)
    return results | {
        f"{kind} {name}": g for kind in gradients for name, g in gradients[kind].items()
    }

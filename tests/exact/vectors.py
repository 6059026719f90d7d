"""The multivariate laws in mpmath: their densities, which their own tests share, and entropies."""

from mpmath import mp, mpf

from tests.exact import Law, counts
from tests.exact.counts import log_choose
from tests.families.multivariate import exact as density


def _covariance(covariance_matrix=None, precision_matrix=None, scale_tril=None):
    if scale_tril is not None:
        return mp.matrix(scale_tril) * mp.matrix(scale_tril).T
    return mp.matrix(covariance_matrix) if covariance_matrix else mp.matrix(precision_matrix) ** -1


def _shares(probs=None, logits=None):
    weights = probs or [mp.exp(logit) for logit in logits]
    return [weight / mp.fsum(weights) for weight in weights]


def _expect(law, function):
    """Over a count whose masses are a bell. A wide bell has the same sum at a stride."""
    width = law.stddev()
    reach, stride = 15 * width + 40, int(width / 2) if width > 20 else 1
    first, last = max(law.mean() - reach, law.low), min(law.mean() + reach, law.high)
    points = range(int(first), int(last) + 1, stride)
    return stride * mp.fsum(mp.exp(law.log_mass(mpf(k))) * function(k) for k in points)


class Dirichlet(Law):
    def __init__(self, concentration):
        self.a = concentration

    def log_prob(self, x):
        return density.Dirichlet(x, self.a)

    def entropy(self):
        return density.dirichlet_entropy(self.a)


class MultivariateNormal(Law):
    def __init__(self, loc, **spread):
        self.loc, self.covariance = loc, _covariance(**spread)

    def log_prob(self, x):
        return density.MultivariateNormal(x, self.loc, self.covariance)

    def entropy(self):
        return mpf(len(self.loc)) / 2 - self.log_prob(self.loc)


class LowRankMultivariateNormal(MultivariateNormal):
    def __init__(self, loc, cov_factor, cov_diag):
        self.loc, self.covariance = loc, _covariance(scale_tril=cov_factor) + mp.diag(cov_diag)


class MultivariateStudentT(Law):
    def __init__(self, df, loc, scale_tril):
        self.df, self.loc, self.lower = df, loc, scale_tril

    def log_prob(self, x):
        return density.MultivariateStudentT(x, self.df, self.loc, self.lower)

    def entropy(self):
        half = (self.df + len(self.loc)) / 2
        return half * (mp.digamma(half) - mp.digamma(self.df / 2)) - self.log_prob(self.loc)


class Wishart(Law):
    def __init__(self, df, **spread):
        self.df, self.covariance = df, _covariance(**spread)

    def log_prob(self, x):
        return density.Wishart(x, self.df, self.covariance)

    def entropy(self):
        """The log density is linear in x and in log det x, whose means are known."""
        p, df = self.covariance.rows, self.df
        excess = mp.fsum(mp.digamma((df - i) / 2) - mp.log(df / 2) for i in range(p))
        return -self.log_prob((df * self.covariance).tolist()) - (df - p - 1) / 2 * excess


class LKJCholesky(Law):
    def __init__(self, dim, concentration):
        self.dim, self.eta = dim, concentration

    def log_prob(self, x):
        return density.LKJCholesky(x, self.dim, self.eta)

    def entropy(self):
        """The square of diagonal entry k is Beta(b, k/2)."""
        result = -self.log_prob(mp.eye(self.dim).tolist())
        for k in range(1, self.dim):
            b = self.eta + mpf(self.dim - 1 - k) / 2
            result -= (b - 1) * (mp.digamma(b) - mp.digamma(b + mpf(k) / 2))
        return result


class InverseWishart(Wishart):
    def log_prob(self, x):
        return density.InverseWishart(x, self.df, self.covariance)

    def entropy(self):
        """The log density is linear in the inverse of x and in log det x."""
        p, df = self.covariance.rows, self.df
        excess = mp.fsum(mp.digamma((df - i) / 2) - mp.log(df / 2) for i in range(p))
        return -self.log_prob((self.covariance / df).tolist()) - (df + p + 1) / 2 * excess


class LKJ(LKJCholesky):
    def log_prob(self, x):
        return density.LKJ(x, self.dim, self.eta)

    def entropy(self):
        def log_peak(eta):
            return density.LKJ(mp.eye(self.dim).tolist(), self.dim, eta)

        return (self.eta - 1) * mp.diff(log_peak, self.eta) - log_peak(self.eta)


class MatrixNormal(Law):
    def __init__(self, loc, row_covariance_matrix, column_covariance_matrix):
        self.loc, self.sides = loc, (row_covariance_matrix, column_covariance_matrix)

    def log_prob(self, x):
        return density.MatrixNormal(x, self.loc, *self.sides)

    def entropy(self):
        return mpf(len(self.loc) * len(self.loc[0])) / 2 - self.log_prob(self.loc)


class VonMisesFisher(Law):
    def __init__(self, loc, concentration):
        self.loc, self.kappa = loc, concentration

    def log_prob(self, x):
        return density.VonMisesFisher(x, self.loc, self.kappa)

    def mean_cosine(self):
        half, options = mpf(len(self.loc)) / 2, {"maxterms": 10**6}
        return mp.besseli(half, self.kappa, **options) / mp.besseli(half - 1, self.kappa, **options)

    def entropy(self):
        return self.kappa * (1 - self.mean_cosine()) - self.log_prob(self.loc)


class LogisticNormal(Law):
    def __init__(self, loc, scale):
        self.loc, self.scale = loc, scale

    def log_prob(self, x):
        with mp.extradps(330):  # a share may be within the least float of 1
            return density.LogisticNormal(x, self.loc, self.scale)


class RelaxedOneHotCategorical(Law):
    def __init__(self, temperature, **weights):
        self.temperature, self.p = temperature, _shares(**weights)

    def log_prob(self, x):
        return density.RelaxedOneHotCategorical(x, self.temperature, self.p)


class ExpRelaxedCategorical(RelaxedOneHotCategorical):
    def log_prob(self, x):
        return density.ExpRelaxedCategorical(x, self.temperature, self.p)


class Counts(Law):
    """A law of vectors of whole numbers."""


class Multinomial(Counts):
    def __init__(self, total_count=1, **weights):
        self.n, self.p = total_count, _shares(**weights)

    def log_prob(self, x):
        return density.Multinomial(x, self.n, self.p)

    def entropy(self):
        logs = (
            _expect(counts.Binomial(self.n, p), lambda k: mp.loggamma(k + 1))
            - self.n * p * mp.log(p)
            for p in self.p
        )
        return mp.fsum(logs) - mp.loggamma(self.n + 1)


class DirichletMultinomial(Counts):
    def __init__(self, concentration, total_count):
        self.a, self.n = concentration, total_count

    def log_prob(self, x):
        return density.DirichletMultinomial(x, self.a, self.n)

    def entropy(self):
        """Every term is summed, so there is none for a large count."""
        if self.n > 400:
            raise NotImplementedError
        whole, result = mp.fsum(self.a), 0
        for a in self.a:
            marginal = counts.BetaBinomial(a, whole - a, self.n)
            masses = ((k, mp.exp(marginal.log_mass(k))) for k in range(self.n + 1))
            result -= mp.fsum(mass * log_choose(k + a - 1, k) for k, mass in masses)
        return result + log_choose(self.n + whole - 1, self.n)


class MultivariateHypergeometric(Counts):
    def __init__(self, colors, total_count):
        self.colors, self.n = colors, total_count

    def log_prob(self, x):
        return density.MultivariateHypergeometric(x, self.colors, self.n)

    def entropy(self):
        whole = sum(self.colors)
        logs = (
            _expect(counts.Hypergeometric(c, whole - c, self.n), lambda k, c=c: log_choose(c, k))
            for c in self.colors
        )
        return log_choose(whole, self.n) - mp.fsum(logs)

"""The textbook formulas, in mpmath. Each takes a value, then the family's parameters."""

import itertools

import mpmath as mp
from mpmath import log, loggamma


def _xlogy(x, y):
    return x * log(y) if x else 0


def _log_choose(n, k):
    return loggamma(n + 1) - loggamma(k + 1) - loggamma(n - k + 1)


def _distance(x, loc, covariance):
    residual = mp.matrix(x) - mp.matrix(loc)
    return (residual.T * covariance**-1 * residual)[0]


def _gram(rows):
    return mp.matrix(rows) * mp.matrix(rows).T


def Dirichlet(x, a):
    whole = sum(x)
    terms = (_xlogy(b - 1, y / whole) - loggamma(b) for y, b in zip(x, a, strict=True))
    return loggamma(sum(a)) + sum(terms)


def dirichlet_entropy(a):
    terms = (loggamma(b) - (b - 1) * mp.digamma(b) for b in a)
    return sum(terms) - loggamma(sum(a)) + (sum(a) - len(a)) * mp.digamma(sum(a))


def MultivariateNormal(x, loc, covariance):
    covariance = mp.matrix(covariance)
    return -(_distance(x, loc, covariance) + log(mp.det(2 * mp.pi * covariance))) / 2


def LowRankMultivariateNormal(x, loc, factor, diagonal):
    return MultivariateNormal(x, loc, _gram(factor) + mp.diag(diagonal))


def MultivariateStudentT(x, df, loc, lower):
    k, shape = len(x), _gram(lower)
    norm = loggamma((df + k) / 2) - loggamma(df / 2) - log(mp.det(mp.pi * df * shape)) / 2
    return norm - (df + k) / 2 * mp.log1p(_distance(x, loc, shape) / df)


def Wishart(x, df, covariance):
    p, x, covariance = len(x), mp.matrix(x), mp.matrix(covariance)
    trace = sum((covariance**-1 * x)[i, i] for i in range(p))
    norm = p * (p - 1) * log(mp.pi) / 4 + sum(loggamma((df - i) / 2) for i in range(p))
    return ((df - p - 1) * log(mp.det(x)) - trace - df * log(mp.det(2 * covariance))) / 2 - norm


def LKJCholesky(x, dim, eta):
    """With the constant of Lewandowski, Kurowicka and Joe's product over the levels of a vine."""
    dim, result = int(dim), 0
    for k in range(1, dim):
        b = eta + mp.mpf(dim - k - 1) / 2
        result -= (dim - k) * ((2 * b - 1) * log(2) + 2 * loggamma(b) - loggamma(2 * b))
        square = sum(entry**2 for entry in x[k][:k])
        result += (2 * eta - 3 + dim - k) * (log(1 - square) / 2 if square < 0.5 else log(x[k][k]))
    return result


def InverseWishart(x, df, scale):
    x = mp.matrix(x)
    return Wishart((x**-1).tolist(), df, mp.matrix(scale) ** -1) - (x.rows + 1) * log(mp.det(x))


def LKJ(x, dim, eta):
    return LKJCholesky(mp.eye(int(dim)).tolist(), dim, eta) + (eta - 1) * log(mp.det(mp.matrix(x)))


def MatrixNormal(x, loc, row, column):
    places = list(itertools.product(range(len(row)), range(len(column))))
    covariance = [[row[i][k] * column[j][m] for k, m in places] for i, j in places]
    return MultivariateNormal(*([own[i][j] for i, j in places] for own in (x, loc)), covariance)


def VonMisesFisher(x, loc, kappa):
    order, cosine = mp.mpf(len(x)) / 2 - 1, mp.fdot(x, loc) / (mp.norm(x) * mp.norm(loc))
    if kappa == 0:
        return loggamma(order + 1) - log(2 * mp.pi ** (order + 1))
    bessel = mp.besseli(order, kappa, maxterms=10**6)
    return kappa * cosine + order * log(kappa) - (order + 1) * log(2 * mp.pi) - log(bessel)


def ExpRelaxedCategorical(x, t, p):
    return RelaxedOneHotCategorical([mp.exp(y) for y in x], t, p) + sum(x)


def LogisticNormal(x, loc, scale):
    result = 0
    for i, (centre, width) in enumerate(zip(loc, scale, strict=True)):
        z = x[i] / sum(x[i:])
        u = log(x[i] / sum(x[i + 1 :])) + log(len(loc) - i)
        result += log(mp.npdf(u, centre, width)) - log(z * (1 - z) * sum(x[i:]))
    return result


def RelaxedOneHotCategorical(x, t, p):
    k, pairs = len(x), list(zip(x, p, strict=True))
    product = sum(log(w) - (t + 1) * log(y) for y, w in pairs)
    return loggamma(k) + (k - 1) * log(t) + product - k * log(sum(w * y**-t for y, w in pairs))


def Multinomial(x, n, p):
    terms = (_xlogy(k, w / sum(p)) - loggamma(k + 1) for k, w in zip(x, p, strict=True))
    return loggamma(n + 1) + sum(terms)


def DirichletMultinomial(x, a, n):
    terms = (_log_choose(k + b - 1, k) for k, b in zip(x, a, strict=True))
    return sum(terms) - _log_choose(n + sum(a) - 1, n)


def MultivariateHypergeometric(x, colors, n):
    return sum(map(_log_choose, colors, x)) - _log_choose(sum(colors), n)


def _exactly(value):
    return [_exactly(item) for item in value] if isinstance(value, list) else mp.mpf(value)


def evaluate(function, *arguments):
    with mp.workdps(700):
        return float(function(*map(_exactly, arguments)))


def compositions(n, size):
    """Every vector of `size` counts that sum to n."""
    heads = itertools.product(range(n + 1), repeat=size - 1)
    return [[*head, n - sum(head)] for head in heads if sum(head) <= n]

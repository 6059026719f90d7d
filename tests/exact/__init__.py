"""Each law in mpmath, straight from its definition. Call these under `mp.workdps(DIGITS)`."""

from mpmath import mp

DIGITS = 60


class Law:
    def prob(self, x):
        return mp.exp(self.log_prob(x))

    def cdf(self, x):
        return self.tails(x)[0]

    def sf(self, x):
        return self.tails(x)[1]

    def log_cdf(self, x):
        lower, upper = self.tails(x)
        return mp.log(lower) if lower < upper else mp.log1p(-upper)

    def log_sf(self, x):
        lower, upper = self.tails(x)
        return mp.log(upper) if upper < lower else mp.log1p(-lower)

    def stddev(self):
        return mp.sqrt(self.variance())

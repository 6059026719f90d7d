"""Write what `compare.py` last measured into the manual. Run: python asv_bench/report.py"""

import json
import re
import statistics
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).parents[1] / "docs"
RESULTS = Path(__file__).parent / ".asv" / "races.json"
HEADLINES = {
    ("samplers", "NumPy"): "NumPy's samplers, all threads",
    ("samplers", "MKL"): "MKL's samplers, one thread",
    ("densities", "numbers"): "JAX's log_prob, scalar parameters",
    ("densities", "arrays"): "JAX's log_prob, parameters per element",
    ("tails", "cdf"): "SciPy's cdf, one thread",
    ("tails", "icdf"): "SciPy's quantiles, one thread",
    ("gradients", "likelihood, JAX"): "JAX's likelihood and gradient",
    ("gradients", "likelihood, torch"): "torch's likelihood and gradient",
}


class Result(NamedTuple):
    row: str
    column: str
    ours: float
    theirs: float
    peer: str

    @property
    def ratio(self):
        return self.theirs / self.ours

    @property
    def verdict(self):
        return shown_ratio(self.ratio)

    def __str__(self):
        times = f"{shown_time(self.ours)} against {shown_time(self.theirs)}"
        return f"{self.row} {self.column}: {times} {self.peer}, {self.verdict}"


def shown_time(seconds):
    scale, unit = next(
        u
        for u in ((1e9, "ns"), (1e6, "µs"), (1e3, "ms"), (1, "s"))
        if seconds * u[0] < 999.5 or u[0] == 1
    )
    return f"{seconds * scale:.3g} {unit}"


def shown_ratio(ratio):
    """In bold where we lose."""
    text = f"{ratio:,.{0 if ratio >= 20 else 1 if ratio >= 2 else 2}f}×"
    return text if ratio >= 1 else f"**{text}**"


def saved():
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}


def table(heads, rows):
    lines = [heads, ["---"] + ["--:"] * (len(heads) - 1), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def rewrite(name, text):
    """Replace what follows the comment of that name, on whichever page has it."""
    pattern = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    (page,) = (page for page in DOCS.glob("*.md") if pattern.search(page.read_text("utf-8")))
    before, after = pattern.split(page.read_text("utf-8"), maxsplit=1)
    page.write_text(f"{before}\n{text}\n{after}", "utf-8")


def listing(results, with_mean):
    rows = [
        [r.row, shown_time(r.ours), f"{shown_time(r.theirs)} {r.peer.partition(',')[0]}".strip()]
        + [r.verdict]
        for r in results
    ]
    rows += [["Geometric mean", "", "", mean_ratio(results)]] * with_mean
    return table(["Work", "numbadist", "Peer", "Speed-up"], rows)


def mean_ratio(results):
    return shown_ratio(statistics.geometric_mean(r.ratio for r in results))


def grid(results, with_times, with_mean):
    """Each cell has the speed-up, and our own time or else the peer that was fastest."""
    columns, rows = list(dict.fromkeys(r.column for r in results)), {}
    for r in results:
        note = shown_time(r.ours) if with_times else r.peer.partition(",")[0]
        rows.setdefault(r.row, dict.fromkeys(columns, ""))[r.column] = f"{r.verdict} ({note})"
    if with_mean:
        means = {c: mean_ratio([r for r in results if r.column == c]) for c in columns}
        rows["Geometric mean"] = means
    return table(["Work", *columns], [[row, *cells.values()] for row, cells in rows.items()])


def summary(races):
    rows = []
    for key, title in HEADLINES.items():
        worst = min(races[key], key=lambda r: r.ratio)
        rows.append(
            [title, len(races[key]), mean_ratio(races[key]), f"{worst.verdict} {worst.row}"]
        )
    return table(["Against", "Rows", "Geometric mean", "Worst row"], rows)


def draw_chart(races):
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "numbadist"})
    figure, axes = plt.subplots(figsize=(8, 3.8), layout="constrained")
    for y, key in enumerate(HEADLINES):
        ratios = [r.ratio for r in races[key]]
        heights = [y + 0.07 * (i % 7 - 3) for i in range(len(ratios))]
        colours = ["tab:blue" if ratio >= 1 else "tab:red" for ratio in ratios]
        axes.scatter(ratios, heights, 14, colours, alpha=0.7, linewidths=0)
        axes.vlines(statistics.geometric_mean(ratios), y - 0.38, y + 0.38, "black")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set(
        xscale="log", xlabel="The peer's time over ours. A dot is a row, and a bar their mean."
    )
    axes.xaxis.set_major_formatter("{x:,g}×")
    axes.set_yticks(range(len(HEADLINES)), HEADLINES.values())
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


def main():
    races = {}
    for group, found in saved().items():
        results = [Result(*row) for row in found]
        if results[0].column:
            rewrite(group, grid(results, group != "layouts", group in ("catalogue", "shapes")))
        else:
            rewrite(group, listing(results, group == "models"))
        for result in results:
            races.setdefault((group, result.column), []).append(result)
    if set(HEADLINES) <= set(races):
        rewrite("summary", summary(races))
        draw_chart(races)


if __name__ == "__main__":
    main()

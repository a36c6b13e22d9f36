"""The four ways in which SMO can choose a pair, on one SVM.

Give a file name to save the picture rather than show it.
"""

import sys

from matplotlib import pyplot
from sklearn.datasets import make_moons

from pyoptim import SMO, SVC, plot

RULES = ("second_order", "max_violating_pair", "kkt_max_step", "kkt_random")


def main() -> None:
    """Print each rule's steps and objective, and draw the model and the rules' progress."""
    X, y = make_moons(n_samples=300, noise=0.22, random_state=0)
    models = {rule: SVC(C=10, solver=SMO(rule, random_state=0)).fit(X, y) for rule in RULES}

    print(f"{'':20}{'steps':>7}{'objective':>12}{'KKT violation':>15}")
    for rule, model in models.items():
        result = model.result_
        print(f"{rule:20}{result.nit:7}{result.fun:12.4f}{result.optimality:15.1e}")

    figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    plot.decision_boundary(models[RULES[0]], X, y, ax=left).set_title("Every rule finds this SVM")
    minimum = SVC(C=10, tol=1e-10).fit(X, y).result_.fun
    plot.convergence(models, minimum=minimum, ax=right)
    right.set(title="The first two report only between blocks", xlabel="pair steps")
    if len(sys.argv) > 1:
        figure.savefig(sys.argv[1])
    else:
        pyplot.show()


if __name__ == "__main__":
    main()

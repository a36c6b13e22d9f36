"""The survey's cases: a set that covers each size, storage, kernel, loss and method."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import kernel_data
import linear
import numpy as np
import scipy.sparse as sp
from linear_entrants import EPSILON, SQUARED_SVR, SVR
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize
from survey_quality import Task

LEAST_ROWS = 150


class Data(NamedTuple):
    """Rows to generate. `entries` is the count in a sparse row, and no classes means targets."""

    rows: int
    columns: int
    entries: int = 0
    classes: int = 2
    dtype: str = "float64"
    curved: bool = False
    gram: bool = False

    def generate(self, scale: float) -> tuple[Any, Any]:
        """Return X and y. Two classes are -1 and 1."""
        rows = max(LEAST_ROWS, int(self.rows * scale))
        if self.curved and not self.entries and self.classes:
            X, y = kernel_data.clusters(rows, self.columns, self.classes)
        elif self.curved and not self.entries:
            X, y = kernel_data.friedman(rows, self.columns)
        else:
            shape = linear.Shape(rows, self.columns, self.entries, max(self.classes, 1), 1)
            X, scores = linear.generate(shape, 1)
            y = scores.argmax(axis=1) if self.classes else scores[:, 0].copy()
        X = rbf_kernel(X) if self.gram else X
        return X.astype(self.dtype, copy=False), 2 * y - 1 if self.classes == 2 else y


class Case(NamedTuple):
    """What to time. The Lasso family's alphas are shares of the one that zeroes every weight."""

    name: str
    method: str
    label: str
    data: Data
    parameters: dict[str, Any]

    @property
    def title(self) -> str:
        """What a glob is matched against."""
        return f"{self.name}.{self.method}/{self.label}"

    @property
    def aim(self) -> float:
        """The least speed-up that is wanted. A Python callable or one read of X bounds some."""
        if self.parameters.get("kernel") == "callable" or self.name == "SubgradientDescent":
            return 1
        return 2 if self.method == "fit" else 1.5

    def task(self, scale: float) -> Task:
        """Generate the data."""
        (X, y), given = self.data.generate(scale), dict(self.parameters)
        if self.name.lower().startswith(("lasso", "elastic", "enet")):
            X = X.tocsc() if sp.issparse(X) and self.method == "fit" else X
            largest = np.abs(X.T @ (y - y.mean())).max() / len(y) / given.get("l1_ratio", 1)
            key = "alphas" if "alphas" in given else "alpha"
            given[key] = (largest * np.array(given[key])).tolist()
        if given.get("objective") == "QuadraticProgram":
            y = y.astype(float)
        if given.get("average"):
            X = normalize(X)  # or the first fixed steps are unstable, and luck decides
        return Task(self.name, self.method, given, X, y)


CURVED = {
    "tiny": Data(150, 6, curved=True),
    "medium": Data(3000, 24, curved=True),
    "large": Data(16_000, 14, curved=True),
    "wide-f32": Data(3000, 400, dtype="float32", curved=True),
    "sparse": Data(3000, 20_000, 50),
    "onehot": Data(4000, 150, 12),
    "classes": Data(4000, 32, classes=7, curved=True),
    "few-rows": Data(150, 10_000),
    "gram": Data(2000, 24, curved=True, gram=True),
}
STRAIGHT = {
    "tiny": Data(150, 6),
    "plane": Data(150, 2),
    "medium": Data(6000, 120),
    "large": Data(150_000, 36),
    "large-f32": Data(60_000, 90, dtype="float32"),
    "wide": Data(400, 5000),
    "sparse": Data(15_000, 25_000, 45),
    "sparse-f32": Data(40_000, 250, 14, dtype="float32"),
    "classes": Data(8000, 60, classes=6),
    "sparse-classes": Data(5000, 8000, 45, classes=6),
    "few-rows": Data(150, 10_000),
    "hashed": Data(5000, 2**20, 100),
    "gram": Data(1000, 24, gram=True),
}
REGRESSORS = ("SVR", "Regressor", "LinearRegression", "Lasso", "Elastic", "_path", "LeastSquares")


def cases(
    name: str, data: str, note: str = "", methods: str = "fit", **given: Any
) -> Iterator[Case]:
    """Yield a case for each of the named data and methods."""
    table = CURVED if "SV" in name and "Linear" not in name else STRAIGHT
    subject = name + given.get("objective", "").replace("Huber", "LeastSquares")
    for key in data.split():
        rows = (
            table[key]._replace(classes=0) if any(r in subject for r in REGRESSORS) else table[key]
        )
        for method in methods.split():
            yield Case(name, method, f"{key}-{note}" if note else key, rows, given)


def kernel_cases() -> Iterator[Case]:
    """Yield the kernel machines' cases."""
    yield from cases("SVC", "tiny medium large wide-f32 sparse onehot classes few-rows")
    yield from cases("SVC", "medium", "hard", C=300)
    yield from cases("SVC", "medium", "narrow-kernel", gamma=1)
    for kernel in ("linear", "poly", "sigmoid", "laplacian", "callable"):
        yield from cases("SVC", "medium", kernel, kernel=kernel, gamma=0.01)
    yield from cases("SVC", "gram", kernel="precomputed")
    yield from cases("SVC", "medium", "probability", "fit predict_proba", probability=True)
    yield from cases("SVC", "medium sparse", methods="predict predict_one")
    yield from cases("SVC", "classes", methods="decision_function")
    yield from cases("NuSVC", "medium sparse", nu=0.4)
    yield from cases("SVR", "tiny medium wide-f32 sparse")
    yield from cases("SVR", "medium", "hard", "fit predict predict_one", C=30)
    yield from cases("NuSVR", "medium")
    yield from cases("OneClassSVM", "medium", methods="fit predict", nu=0.2)
    yield from cases("SVCCV", "tiny medium", Cs=[1, 10], gammas=[0.01, 0.05])
    yield from cases("SVRCV", "medium", Cs=[0.3, 3], gammas=[0.02], epsilons=[0.1, 0.3])


def regression_cases() -> Iterator[Case]:
    """Yield the cases of least squares and the Lasso family."""
    yield from cases("LinearRegression", "tiny medium large large-f32 wide sparse-f32 hashed")
    yield from cases("LinearRegression", "medium", "positive", positive=True)
    yield from cases("LinearRegression", "large", methods="predict predict_one")
    yield from cases("Lasso", "tiny large large-f32 wide sparse", alpha=0.1)
    yield from cases("Lasso", "medium wide sparse", "hard", alpha=0.01)
    yield from cases("Lasso", "sparse", methods="predict predict_one", alpha=0.1)
    yield from cases("ElasticNet", "wide sparse-f32", alpha=0.05, l1_ratio=0.5)
    alphas = np.geomspace(1, 0.03, 30)
    yield from cases("lasso_path", "medium wide sparse", alphas=alphas)
    yield from cases("enet_path", "medium", alphas=alphas, l1_ratio=0.5)
    yield from cases("LassoCV", "tiny large wide", alphas=alphas)
    yield from cases("ElasticNetCV", "sparse-f32", alphas=alphas, l1_ratio=0.5)


def margin_cases() -> Iterator[Case]:
    """Yield the cases of logistic regression and the linear SVMs."""
    plain: dict[str, Any] = {"C": 1, "fit_intercept": False}
    name = "LogisticRegression"
    yield from cases(
        name, "tiny large large-f32 wide sparse hashed classes sparse-classes", **plain
    )
    yield from cases(name, "medium sparse", "hard", C=100, fit_intercept=False)
    yield from cases(name, "medium sparse", "l1", l1_ratio=1, **plain)
    yield from cases(name, "sparse-f32", "elastic", l1_ratio=0.5, **plain)
    yield from cases(name, "large-f32 classes", methods="predict predict_proba predict_one")
    search: dict[str, Any] = {"scoring": "neg_log_loss", "use_legacy_attributes": False}
    yield from cases(f"{name}CV", "medium sparse-f32", Cs=[0.01, 0.1, 1, 10], **search)
    yield from cases(
        "LinearSVC", "tiny large sparse hashed few-rows", loss="squared_hinge", **plain
    )
    yield from cases("LinearSVC", "sparse", "l1", loss="squared_hinge", penalty="l1", **plain)
    yield from cases("LinearSVC", "tiny medium sparse sparse-f32", "hinge", loss="hinge", **plain)
    yield from cases("LinearSVC", "sparse-classes", methods="decision_function")
    yield from cases("LinearSVR", "medium sparse few-rows", loss=SVR, epsilon=EPSILON, **plain)
    yield from cases("LinearSVR", "large", "squared", loss=SQUARED_SVR, epsilon=EPSILON, **plain)


def descent_cases() -> Iterator[Case]:
    """Yield the cases of the SGD estimators and the solver classes."""
    shared: dict[str, Any] = {"alpha": 1e-4, "fit_intercept": False, "random_state": 0}
    epochs: dict[str, Any] = {"max_iter": 10, "tol": None, **shared}
    yield from cases("SGDClassifier", "tiny large sparse hashed", loss="log_loss", **epochs)
    yield from cases("SGDClassifier", "large-f32", "hinge", loss="hinge", **epochs)
    yield from cases("SGDClassifier", "sparse", "l1", loss="hinge", penalty="l1", **epochs)
    yield from cases("SGDClassifier", "classes", methods="predict_proba", loss="log_loss", **epochs)
    yield from cases("SGDRegressor", "medium sparse-f32", loss="squared_error", **epochs)
    for name, loss, data, batch in (
        ("SGDClassifier", "log_loss", "tiny", 1),
        ("SGDClassifier", "log_loss", "large sparse hashed", 2000),
        ("SGDRegressor", "squared_error", "medium", 100),
    ):
        yield from cases(name, data, f"by-{batch}", "partial_fit", loss=loss, batch=batch, **shared)
    for name in ("GradientDescent", "Newton"):
        yield from cases(name, "tiny large sparse", objective="Logistic", l2=1e-4)
    yield from cases("Newton", "medium", "huber", objective="Huber")
    yield from cases(
        "CoordinateDescent", "tiny medium sparse-f32", objective="LeastSquares", l2=1e-4
    )
    yield from cases("SMO", "gram", objective="QuadraticProgram")
    yield from cases(
        "SubgradientDescent", "medium", objective="Hinge", l2=1e-3, step=0.1, max_iter=200
    )
    steps: dict[str, Any] = {"objective": "LeastSquares", "max_iter": 20_000, "average": True}
    yield from cases("StochasticGradientDescent", "plane", **steps)
    yield from cases("MiniBatchGradientDescent", "plane", batch_size=16, **steps)


CASES = [*kernel_cases(), *regression_cases(), *margin_cases(), *descent_cases()]

# Each is run at a tenth of its rows, and at all of them.
GROWING = [
    Case("SVC", "fit", "growth", Data(500_000, 14, curved=True), {}),
    Case("Lasso", "fit", "growth", Data(1_000_000, 200_000, 115, classes=0), {"alpha": 0.01}),
]
# Each is run on one thread, and on two.
THREADED = [
    Case("SVC", "fit", "threads", Data(60_000, 14, curved=True), {}),
    Case("SVC", "fit", "threads-larger", Data(180_000, 14, curved=True), {}),
    Case("SVC", "fit", "threads-wide", Data(12_000, 400, curved=True), {}),
    Case("LogisticRegression", "fit", "threads", Data(400_000, 100), {"C": 1}),
    Case("LogisticRegression", "fit", "threads-sparse", Data(300_000, 100_000, 45), {"C": 1}),
    Case("SVCCV", "fit", "threads", Data(5000, 24, curved=True), {}),
    Case(
        "LassoCV",
        "fit",
        "threads",
        Data(1000, 10_000, classes=0),
        {"alphas": np.geomspace(1, 0.03, 50)},
    ),
    Case("LogisticRegressionCV", "fit", "threads", Data(50_000, 100), {"scoring": "neg_log_loss"}),
]

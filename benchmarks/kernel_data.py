"""Problems for the kernel benchmarks: built in, or from the user's files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn import datasets
from sklearn.preprocessing import normalize, scale

Data = tuple[Any, Any]


def clusters(rows: int, features: int, classes: int) -> Data:
    """Overlapping clusters in a few informative dimensions, mixed into all the features."""
    informative = min(features, 20)
    X, y = datasets.make_classification(
        rows,
        features,
        n_informative=informative,
        n_redundant=(features - informative) * 3 // 4,
        n_classes=classes,
        n_clusters_per_class=3,
        flip_y=0.03,
        random_state=0,
    )
    return scale(X), y


def documents(rows: int, words: int) -> Data:
    """Bags of words with Zipf frequencies, of unit length, labelled by a sparse linear rule."""
    rng = np.random.default_rng(0)
    frequencies = 1 / np.arange(10, words + 10)
    drawn = rng.choice(words, 80 * rows, p=frequencies / frequencies.sum()).astype(np.int32)
    places = np.repeat(np.arange(rows, dtype=np.int32), 80), drawn
    X = normalize(sp.csr_matrix((rng.uniform(0.5, 1, len(drawn)), places), (rows, words)))
    scores = X[:, :300] @ rng.standard_normal(300)
    return X, (scores > np.median(scores)) * 1


def standardised(load: Callable[..., Data]) -> Data:
    """One of scikit-learn's real data sets."""
    X, y = load(return_X_y=True)
    return scale(X), y


def friedman(rows: int, features: int) -> Data:
    """Friedman's first regression problem, standardised."""
    X, y = datasets.make_friedman1(rows, features, noise=1.0, random_state=0)
    return scale(X), scale(y)


CLASSIFICATION: dict[str, Callable[[], Data]] = {
    "cancer": lambda: standardised(datasets.load_breast_cancer),
    "digits": lambda: standardised(datasets.load_digits),
    "narrow": lambda: clusters(30_000, 10, 2),
    "wide": lambda: clusters(12_000, 500, 2),
    "classes": lambda: clusters(12_000, 50, 10),
    "text": lambda: documents(8_000, 50_000),
}
REGRESSION: dict[str, Callable[[], Data]] = {
    "diabetes": lambda: standardised(datasets.load_diabetes),
    "friedman": lambda: friedman(20_000, 10),
}


def read(path: Path) -> Data:
    """Read a CSV file whose last column is the target, or a file in LIBSVM's data format."""
    if path.suffix.lower() == ".csv":
        table = pd.read_csv(path)
        return table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()
    X, y = datasets.load_svmlight_file(str(path))
    # The peers take only 32-bit indices.
    return sp.csr_matrix(
        (X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape
    ), y

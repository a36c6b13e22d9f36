"""Peak memory, measured in a process of its own."""

from process_tools import megabytes, reads_proc

pytestmark = reads_proc


def test_the_cache_keeps_to_its_budget():
    setup = "X = rng.standard_normal((9000, 200)); y = rng.random(9000) < 0.5"
    # All kernel rows would take 300 MB. X takes 14.
    assert megabytes(setup, "SVC(cache_size=30, n_jobs=2).fit(X, y)") < 30 + 2 * 14 + 15


def test_the_cache_is_claimed_only_as_it_is_used():
    setup = "X = rng.standard_normal((900, 200)); y = X[:, 0] > 0"
    assert megabytes(setup, "SVC(cache_size=4000, n_jobs=2).fit(X, y)") < 25


def test_float32_is_not_widened():
    setup = "X = rng.standard_normal((20_000, 1000), 'f4'); y = X[:, 0] > 0; X[y] += 1"
    # X takes 76 MB, and so does its packed copy.
    assert megabytes(setup, "SVC(cache_size=10, n_jobs=2).fit(X, y)") < 76 + 10 + 30


def test_sparse_input_is_not_made_dense():
    setup = "X = sp.random_array((2000, 10**7), density=3e-6, rng=rng).tocsr()"
    assert megabytes(setup, "SVC(n_jobs=2).fit(X, np.arange(2000) % 2).predict(X)") < 60


def test_prediction_works_in_bounded_tiles():
    setup = (
        "X = rng.standard_normal((200_000, 4))\n"
        "model = SVC(n_jobs=2).fit(X[:3000], np.arange(3000) % 20)"
    )
    assert megabytes(setup, "model.predict(X)") < 20


def test_memory_is_flat_over_many_fits():
    setup = "X = rng.standard_normal((60, 3)); y = X[:, 0] > 0; SVC().fit(X, y).predict(X)"
    assert megabytes(setup, "for _ in range(5000): SVC().fit(X, y).predict(X)") < 2

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from libsvm import svm, svmutil
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel
from svm_truth import blobs, data_for, dense, values_of

from pyoptim import SVC, SVR, NuSVC, NuSVR, OneClassSVM, load_libsvm_model, save_libsvm_model

MACHINES = [SVC(), NuSVC(nu=0.28), OneClassSVM(), SVR(), NuSVR()]
KERNELS = ["linear", "poly", "rbf", "sigmoid"]
LABELS = np.array([7, -2, 30, 4])
QUERIES = blobs(600, 5, seed=1, density=0.8)[0]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "machine é.model"


def problem(machine, classes=4):
    X, y = data_for(machine, 200, 5, classes, density=0.8, noise=0.05)
    return X, LABELS[y] if hasattr(machine, "probability") else y


def words_of(path):
    return [w if w[0].isalpha() else float(w) for w in path.read_text().replace(":", " ").split()]


def libsvm_predict(model, X, options=""):
    if options:
        predictions, _, probabilities = svmutil.svm_predict([], X, model, f"-q {options}")
        return np.array(predictions), np.array(probabilities)
    # Without "-b 1", svmutil.svm_predict overruns a buffer on a nu-SVC of several classes.
    numbered = model.param.kernel_type == svm.kernel_names.PRECOMPUTED
    rows = [svm.gen_svm_nodearray(row, isKernel=numbered)[0] for row in X]
    return np.array([svm.libsvm.svm_predict(model, row) for row in rows]), None


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("machine", MACHINES, ids=lambda m: type(m).__name__)
def test_libsvm_reads_what_we_save_and_we_keep_every_bit(machine, kernel, path):
    model = clone(machine).set_params(kernel=kernel, gamma=0.1 / 3, coef0=0.1, degree=3)
    save_libsvm_model(model.fit(*problem(machine)), path)
    theirs = libsvm_predict(svmutil.svm_load_model(str(path)), QUERIES)[0]
    assert_allclose(theirs, model.predict(QUERIES), atol=1e-9)
    loaded = load_libsvm_model(path)
    assert type(loaded) is type(model)
    for name in ["dual_coef_", "intercept_", "support_vectors_", "n_support_"]:
        assert_array_equal(dense(getattr(loaded, name)), getattr(model, name))
    assert_array_equal(
        values_of(pickle.loads(pickle.dumps(loaded)), QUERIES), values_of(model, QUERIES)
    )


@pytest.mark.parametrize("kernel", range(4))
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kind", range(5))
def test_we_read_what_libsvm_saves(kind, classes, kernel, path):
    X, y = problem(MACHINES[kind], classes)
    trained = svmutil.svm_train(y, X, f"-q -s {kind} -t {kernel} -n 0.28 -g 0.1 -b 1")
    svmutil.svm_save_model(str(path), trained)
    theirs, ours = svmutil.svm_load_model(str(path)), load_libsvm_model(path)
    before = libsvm_predict(theirs, QUERIES, "-b 1")
    if kind < 2:
        assert theirs.get_labels() == list(LABELS[:classes])
        assert_allclose(
            ours.predict_proba(QUERIES), before[1][:, LABELS[:classes].argsort()], atol=1e-9
        )
        assert_array_equal(ours.predict(QUERIES), before[0])
        ours.set_params(probability=False)
    assert_allclose(ours.predict(QUERIES), libsvm_predict(theirs, QUERIES)[0], atol=1e-9)
    written = words_of(path)
    save_libsvm_model(ours, path)
    assert words_of(path) == written


@pytest.mark.parametrize("classes", [2, 4])
def test_libsvm_gives_our_probabilities(classes, path):
    model = SVC(probability=True).fit(*problem(SVC(), classes))
    save_libsvm_model(model, path)
    theirs = libsvm_predict(svmutil.svm_load_model(str(path)), QUERIES, "-b 1")[1]
    assert_allclose(theirs, model.predict_proba(QUERIES), atol=1e-9)


def test_a_precomputed_kernel(path):
    X, y = problem(SVC())
    K = rbf_kernel(QUERIES[:100], X)
    model = SVC(kernel="precomputed").fit(rbf_kernel(X), y)
    save_libsvm_model(model, path)
    numbered = [[0, *row] for row in K.tolist()]
    assert_array_equal(
        libsvm_predict(svmutil.svm_load_model(str(path)), numbered)[0], model.predict(K)
    )
    assert_array_equal(load_libsvm_model(path).decision_function(K), model.decision_function(K))


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("width", [3, 5, 9])
def test_data_of_any_width(width, storage, path):
    save_libsvm_model(SVR().fit(*problem(SVR())), path)
    queries = blobs(30, width)[0]
    theirs = libsvm_predict(svmutil.svm_load_model(str(path)), queries)[0]
    assert_allclose(load_libsvm_model(path).predict(storage(queries)), theirs, atol=1e-9)


def test_a_stated_width_is_enforced(path):
    save_libsvm_model(SVR().fit(*problem(SVR())), path)
    model = load_libsvm_model(path, n_features=7)
    assert model.predict(np.ones((1, 7))).shape == (1,)
    with pytest.raises(ValueError, match="expecting 7 features"):
        model.predict(QUERIES)
    with pytest.raises(ValueError, match="uses feature 5"):
        load_libsvm_model(path, n_features=4)


def test_a_model_with_no_support_vectors(path):
    save_libsvm_model(SVR(epsilon=9).fit(QUERIES[:3], [1, 2, 3]), path)
    assert_array_equal(load_libsvm_model(path).predict(QUERIES[:2]), [2, 2])


@pytest.mark.parametrize(
    ("options", "labels", "words"),
    [
        ({}, ["a", "b"], "integer labels, not 'a'"),
        ({}, [0, 2**31], "32-bit"),
        ({"kernel": "laplacian"}, [0, 1], "Laplacian"),
        ({"kernel": rbf_kernel}, [0, 1], "callable"),
    ],
)
def test_a_model_that_the_format_cannot_hold_leaves_the_file_alone(options, labels, words, path):
    path.write_text("before")
    with pytest.raises(ValueError, match=words):
        save_libsvm_model(SVC(**options).fit(QUERIES[:2], labels), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["before"]


def test_failures_of_the_file_system(path):
    model = SVC().fit(QUERIES[:2], [0, 1])
    with pytest.raises(FileNotFoundError):
        load_libsvm_model(path)
    with pytest.raises(FileNotFoundError):
        save_libsvm_model(model, path / "inside")
    with pytest.raises(IsADirectoryError):
        save_libsvm_model(model, path.parent)
    with pytest.raises(NotFittedError):
        save_libsvm_model(SVC(), path)
    assert not list(path.parent.iterdir())


def test_saving_goes_through_a_link_and_keeps_permissions(path):
    path.touch(0o600)
    (link := path.with_name("link")).symlink_to(path)
    save_libsvm_model(SVC().fit(QUERIES[:2], [0, 1]), link)
    assert link.is_symlink()
    assert (path.read_text()[:8], path.stat().st_mode & 0o777) == ("svm_type", 0o600)


TEXT = """svm_type c_svc
kernel_type rbf
gamma 0.5
nr_class 2
total_sv 2
rho 0.25
label 1 -1
nr_sv 1 1
SV
1.5 1:1 3:2
-1.5 2:-1
"""


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        "\ufeff" + TEXT,
        TEXT.replace(" ", " \t").replace("\n", " \n\n"),
        TEXT.replace("label 1", "label +1"),
    ],
)
def test_files_as_people_save_them(text, path):
    path.write_bytes(text.encode())
    expected = 1.5 * np.exp(-0.5 * 5) - 1.5 * np.exp(-0.5) - 0.25
    assert_allclose(load_libsvm_model(path).decision_function([[0, 0, 0]]), [expected])


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("c_svc", "c_svm", 1),
        ("0.5", "0,5", 3),
        ("gamma 0.5\n", "", 8),
        ("nr_class 2", "nr_class 2000000000", 4),
        ("nr_class 2", "nr_class 4000", 6),
        ("total_sv 2", "total_sv 999999999999", 8),
        (
            "2\nrho 0.25\nlabel 1 -1\nnr_sv 1",
            "2000000001\nrho 0.25\nlabel 1 -1\nnr_sv 2000000000",
            12,
        ),
        ("0.25", "nan", 6),
        ("1 -1", "1 1", 7),
        ("1:1 3:2", "3:2 1:1", 10),
        ("1:1", "0:1", 10),
        ("2:-1\n", "2:-1\n1 1:1\n", 12),
        ("svm_type", "\x00\xff", 1),
    ],
)
def test_a_malformed_file_names_its_line(old, new, line, path):
    path.write_bytes(TEXT.replace(old, new).encode("latin-1"))
    with pytest.raises(ValueError, match=f"line {line}:"):
        load_libsvm_model(path)


def test_a_file_cut_anywhere_is_refused(path):
    for length in range(len(TEXT)):
        path.write_text(TEXT[:length])
        with pytest.raises(ValueError, match=f"line {TEXT[:length].count(chr(10)) + 1}:"):
            load_libsvm_model(path)


def test_broken_ties_cannot_be_saved(path):
    with pytest.raises(ValueError, match="break_ties"):
        save_libsvm_model(SVC(break_ties=True).fit(*problem(SVC())), path)

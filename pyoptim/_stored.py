"""How estimators keep their fitted state: replaced whole, and pickled as plain arrays."""

from collections.abc import Mapping
from typing import Any

import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import AutoRequestMixin

from pyoptim._controls import make_result

FORMAT_VERSION = 1
SPARSE_KINDS = {"csr_matrix": sp.csr_matrix, "csr_array": sp.csr_array}


def publish(module: str, *classes: type) -> None:
    """Name classes by their public module, so that pickles outlive the private files."""
    for public in classes:
        public.__module__ = module


class StoredEstimator(AutoRequestMixin, BaseEstimator):  # type: ignore[misc]
    """An estimator whose fitted attributes are arrays and plain values.

    Native objects live in `_native`, which `_make_native` rebuilds from the rest.
    """

    def _keep_parameters(self, arguments: Mapping[str, Any]) -> None:
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _make_native(self) -> Any:
        return None

    def _commit(self, fitted: dict[str, Any]) -> None:
        """Replace the last fit in one step, so that no error or interrupt leaves half of each."""
        staged = object.__new__(type(self))
        kept = {
            name: value
            for name, value in vars(self).items()
            if name.startswith("_") or not name.endswith("_")
        }
        staged.__dict__.update(kept, **fitted)
        staged._native = staged._make_native()
        self.__dict__ = staged.__dict__

    def __sklearn_is_fitted__(self) -> bool:
        return "_native" in vars(self)

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_native"}
        sparse = {
            name: (type(value).__name__, value.data, value.indices, value.indptr, value.shape)
            for name, value in state.items()
            if type(value) in SPARSE_KINDS.values()
        }
        if "result_" in state:
            state["result_"] = {**state["result_"], "history": dict(state["result_"].history)}
        return {
            "format_version": FORMAT_VERSION,
            "fitted": self.__sklearn_is_fitted__(),
            "attributes": {name: value for name, value in state.items() if name not in sparse},
            "sparse": sparse,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format_version"] > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was stored in format version "
                f"{state['format_version']}, but this pyoptim reads versions up to "
                f"{FORMAT_VERSION}. Upgrade pyoptim."
            )
        self.__dict__.update(state["attributes"])
        for name, (kind, *arrays, shape) in state["sparse"].items():
            setattr(self, name, SPARSE_KINDS[kind](tuple(arrays), shape=shape))
        if "result_" in vars(self):
            self.result_ = make_result(vars(self)["result_"])
        if state["fitted"]:
            self._native = self._make_native()

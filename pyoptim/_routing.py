"""Which of a search's metadata go to its splitter, and which to its scorer."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn import get_config
from sklearn.utils.metadata_routing import UNUSED, MetadataRouter, MethodMapping, process_routing


class Routed(NamedTuple):
    """Keyword arguments for the splitter and for the scorer."""

    split: Mapping[str, Any]
    score: Mapping[str, Any]


class RoutingSearch:
    """Follows scikit-learn's metadata routing, where that is enabled.

    A scorer that cannot make requests, such as a name, gets the sample weights.
    """

    cv: Any
    # The splitter asks for the groups, and the search only passes them on.
    __metadata_request__fit: ClassVar[dict[str, str]] = {"groups": UNUSED}

    def get_metadata_routing(self) -> MetadataRouter:
        """Return what this search, its splitter and its scorer ask for."""
        router = MetadataRouter(owner=self).add_self_request(self)
        router.add(
            splitter=self.cv, method_mapping=MethodMapping().add(caller="fit", callee="split")
        )
        scoring = (
            MethodMapping().add(caller="fit", callee="score").add(caller="score", callee="score")
        )
        return router.add(scorer=vars(self).get("scoring"), method_mapping=scoring)

    def _route(self, method: str, **metadata: Any) -> Routed:
        given = {name: value for name, value in metadata.items() if value is not None}
        weights = {name: given[name] for name in given.keys() & {"sample_weight"}}
        if np.isscalar(weights.get("sample_weight")):
            weights = {}  # one weight for all rows changes no score
        if given and get_config()["enable_metadata_routing"]:
            routed = process_routing(self, method, **given)
            asks = hasattr(vars(self).get("scoring"), "get_metadata_routing")
            return Routed(
                routed.splitter.get("split", {}), routed.scorer.score if asks else weights
            )
        if unknown := sorted(given.keys() - {"sample_weight", "groups"}):
            raise TypeError(
                f"{type(self).__name__}.{method} takes {unknown} only under "
                "sklearn.set_config(enable_metadata_routing=True)."
            )
        return Routed({name: given[name] for name in given.keys() & {"groups"}}, weights)

"""Logistic regression and the linear SVMs on a cluster."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyoptim import _core
from pyoptim._controls import Controls
from pyoptim._dask.chunks import Span
from pyoptim._dask.crew import Resident, crew_for
from pyoptim._dask.link import Link
from pyoptim.linear_model._penalised_loss import Examples
from pyoptim.objectives import Vector


def fit(
    examples: Examples,
    options: _core.LinearOptions,
    start: tuple[Vector, Vector],
    controls: Controls,
) -> dict[str, Any]:
    """Return what `_core.fit_linear` would."""
    targets, weights = examples.targets, examples.weights
    if examples.classes:
        targets = targets.astype(np.min_scalar_type(examples.classes))  # less to send
    outline = replace(
        examples, X=np.empty((0, examples.X.shape[1])), targets=targets[:0], weights=weights[:0]
    )

    def shares(hand: list[Span]) -> tuple[list[Examples]]:
        return ([replace(outline, targets=s.of(targets), weights=s.of(weights)) for s in hand],)

    with crew_for(examples.X, controls.threads) as crew:
        link = Link(crew, _responder, shares)
        return _core.fit_linear_on_cluster(link, outline.native(), options, *start, controls)


def _responder(resident: Resident, shares: list[Examples]) -> _core.Responder:
    held = zip(resident.spans, resident.blocks, shares, strict=True)
    chunks = [(span.start, replace(share, X=block).native()) for span, block, share in held]
    return _core.linear_responder(chunks, resident.controls)

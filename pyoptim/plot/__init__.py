"""Pictures of solvers and fitted models. They need matplotlib, which the `plot` extra installs."""

from pyoptim.plot._boundary import decision_boundary
from pyoptim.plot._grid import grid_scores
from pyoptim.plot._path import regularization_path
from pyoptim.plot._runs import convergence, trajectory

__all__ = ["convergence", "decision_boundary", "grid_scores", "regularization_path", "trajectory"]

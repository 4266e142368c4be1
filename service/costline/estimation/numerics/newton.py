"""Projected Newton with a backtracking line search, for many training sets in step."""

from typing import NamedTuple

import numpy as np

from costline.estimation.arrays import Floats, Ints, Mask, ratio
from costline.estimation.numerics.surface import Goal, Sets, Surface
from costline.progress import checkpoint

# No step moves a parameter by more than this many times its size.
_LONGEST_STEP = 4
_MOST_HALVINGS = 40
_ON_BOUND = 1e-11


class Minimum(NamedTuple):
    """For each set: where the search ended, the loss there, and whether that is a finite minimum."""

    parameters: Floats
    loss: Floats
    settled: Mask


def minimise(
    surface: Surface, goal: Goal, sets: Sets, start: Floats, ridge: Floats | None = None, most_steps: int = 200
) -> Minimum:
    """Minimise the loss + Σ ridge * parameter² / 2 within the surface's bounds.

    `start` and `ridge` are sets by parameters.
    """
    parameters, penalty = surface.clipped(start), np.zeros_like(start) if ridge is None else ridge

    def objective(own: Ints, trial: Floats) -> Floats:
        return goal.total(surface.line(trial), sets.shares[own]) + np.vecdot(penalty[own], trial**2) / 2

    value = objective(np.arange(len(start)), parameters)
    settled, last_size = np.zeros(len(start), dtype=bool), np.full(len(start), np.inf)
    running = np.flatnonzero(np.isfinite(value))
    for _ in range(most_steps):
        if not running.size:
            break
        checkpoint()
        step, determined = _newton_step(surface, goal, sets.take(running), parameters[running], penalty[running])
        size = (np.abs(step) / (1 + np.abs(parameters[running]))).max(axis=1)
        # Steps shrink quadratically until rounding stops them.
        arrived = (size < 1e-9) | ((size < 1e-6) & (size >= last_size[running]))
        parameters[running[arrived]] = surface.clipped(parameters[running[arrived]] + step[arrived])
        settled[running[arrived & determined]], last_size[running] = True, size
        running, step = running[~arrived], step[~arrived] / np.maximum(size[~arrived, None] / _LONGEST_STEP, 1)
        waiting = np.arange(len(running))
        for _ in range(_MOST_HALVINGS):
            if not waiting.size:
                break
            own = running[waiting]
            trial = surface.clipped(parameters[own] + step[waiting])
            reached = objective(own, trial)
            no_worse = reached <= value[own] * (1 + 1e-13) + 1e-15 * np.sqrt(value[own])
            parameters[own[no_worse]], value[own[no_worse]] = trial[no_worse], reached[no_worse]
            waiting = waiting[~no_worse]
            step[waiting] /= 2
        running = np.delete(running, waiting)
    return Minimum(parameters, value, settled)


def _newton_step(surface: Surface, goal: Goal, sets: Sets, parameters: Floats, penalty: Floats) -> tuple[Floats, Mask]:
    """The step, and where the Hessian is still nonsingular. It turns singular as a search diverges."""
    by_row = goal.loss.derivatives(goal.link, goal.actual, surface.line(parameters))
    first, second = (np.where(sets.shares > 0, part, 0) * sets.shares for part in by_row)
    gradient, hessian = surface.derivatives(parameters, first, second)
    gradient += penalty * parameters
    diagonal = np.arange(parameters.shape[1])
    hessian[:, diagonal, diagonal] += penalty
    size = np.sqrt(np.abs(hessian[:, diagonal, diagonal]))
    # A parameter that the loss presses against its bound stays there.
    near = _ON_BOUND * (1 + np.abs(parameters))
    held = sets.free & np.where(gradient > 0, parameters <= surface.low + near, parameters >= surface.high - near)
    scale = ratio(1.0, size, sets.free & ~held & (size > 0))
    hessian *= scale[:, None] * scale[..., None]
    gradient *= scale
    broken = ~np.isfinite(hessian.sum(axis=(1, 2)) + gradient.sum(axis=1))
    hessian[broken], gradient[broken], scale[broken] = 0, 0, 0
    values, vectors = np.linalg.eigh(hessian)
    # Where the loss curves the wrong way, the curvature's size still gives a step downhill.
    values = np.abs(values)
    kept = values > 1e-14 * values.max(axis=1, keepdims=True)
    step = -scale * np.matvec(vectors, ratio(np.vecmat(gradient, vectors), values, kept))
    return step, kept.sum(axis=1) >= sets.rank - held.sum(axis=1)

"""The problem that one term poses, once the other terms are allowed for.

Integrating the others out under their priors is exact. Holding them at their posterior mean is far
cheaper, and as good if they are uncorrelated with the term.
"""

from collections.abc import Callable, Sequence

import numpy as np

from companion._linalg import solve_columns, solve_lower
from companion._types import Array, Indices
from companion.bayes.posterior import Gram, Mean, Precision, penalised_root, posterior_mean


def sweep(
    gram: Gram, precisions: Sequence[Precision], retune: Callable[[int, Gram], Precision]
) -> Mean:
    """Give each term in turn a new prior, and return the posterior mean under all the new ones.

    ``retune`` gets a term's number and its problem once the other terms are integrated out.
    Halving the list each time makes the whole sweep about as costly as one matrix inverse.
    """
    current = list(precisions)

    def halves(gram: Gram, first: int, last: int) -> Mean | None:
        """Retune the terms from first up to last, which are all that ``gram`` still holds."""
        if last - first == 1:
            current[first] = retune(first, gram)
            final = last == len(current)  # any other mean would be outdated by later terms
            return posterior_mean(gram, penalised_root(gram, current[first:])) if final else None
        middle = (first + last) // 2
        cut = sum(own.width for own in current[first:middle])
        head, tail = slice(cut), slice(cut, None)
        halves(_integrate_out(gram, head, tail, current[middle:last])[0], first, middle)
        rest, others_given = _integrate_out(gram, tail, head, current[first:middle])
        mean = halves(rest, middle, last)
        return mean and Mean(np.append(others_given(mean.coef), mean.coef), mean.loss)

    mean = halves(gram, 0, len(current))
    assert mean is not None
    return mean


def _integrate_out(
    gram: Gram, kept: slice, others: slice, precisions: Sequence[Precision]
) -> tuple[Gram, Callable[[Array], Array]]:
    """The problem on the kept columns, and the mean of the others given the kept weights.

    This is partialling out with a penalty: the Schur complement of the others' block.
    """
    root = penalised_root(gram._replace(xx=gram.xx[others, others]), precisions)
    x, y = solve_columns(root, gram.xx[others, kept]), solve_lower(root, gram.xy[others])
    xx = x.T @ x
    np.subtract(gram.xx[kept, kept], xx, out=xx)
    rest = Gram(xx, gram.xy[kept] - y @ x, gram.yy - float(y @ y), gram.df, 1)
    return rest, lambda coef: solve_lower(root, y - x @ coef, transposed=True)


def hold_others(gram: Gram, mean: Mean, kept: slice | Indices) -> Gram:
    """The problem on the kept columns, when the others stay at their posterior mean.

    Even if the two are correlated, it has the right gradient at that mean.
    """
    rows, coef = gram.xx[kept], mean.coef[kept]
    xx = rows[:, kept]
    xy = gram.xy[kept] - rows @ mean.coef + xx @ coef
    return Gram(xx, xy, mean.loss + float(coef @ xy), gram.df, gram.size)

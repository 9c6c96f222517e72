"""The classifier that tunes itself.

`trial` decides which rows judge which, `scalers` learns the spaces to search, `race` finds each
setting's neighbours, and `selection` blends the best. `tuner` runs them in turn. The result is a
`blend.Blend`: plain data that predicts without scikit-learn, which only `classifier` imports.
"""

from typing import TYPE_CHECKING

from nearwise.lazy import lazy_names

if TYPE_CHECKING:
    from nearwise.estimators.tuning.classifier import KNeighborsClassifierCV

__getattr__, __all__ = lazy_names(__name__, {"classifier": "KNeighborsClassifierCV"})

"""How the predictors share the credit for a fit (chapter 15)."""

from companion._importance.report import Importance, importance

__all__ = ["Importance", "importance"]

"""scikit-learn estimators on raw texts."""

from .compensated import CompensatedClassifier
from .cvector import CVectorClassifier
from .theme import ThemeClassifier

__all__ = ["CVectorClassifier", "CompensatedClassifier", "ThemeClassifier"]

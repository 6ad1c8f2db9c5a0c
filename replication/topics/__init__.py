"""Banks of LDA topic spaces."""

from .bank import TopicBank, paper_e_bank, paper_f_bank
from .space import TopicSpace

__all__ = ["TopicBank", "TopicSpace", "paper_e_bank", "paper_f_bank"]

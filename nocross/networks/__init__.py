"""The torch networks and the files that hold them."""

from nocross.inference.torch_evaluator import TorchEvaluator
from nocross.networks.two_branch import TwoBranchNetwork

__all__ = ["TorchEvaluator", "TwoBranchNetwork"]

"""A local stand-in for the service, for the demo and the tests. All its data is synthetic."""

from ioclake_pipelines.simulator.packages import zipped
from ioclake_pipelines.simulator.protocol import Request
from ioclake_pipelines.simulator.service import Simulator

__all__ = ["Request", "Simulator", "zipped"]

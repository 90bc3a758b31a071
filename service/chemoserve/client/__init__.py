"""The Python client. It loads none of the server's or the solvers' libraries."""

from chemoserve.client.client import Client
from chemoserve.client.errors import ApiError, ChemoserveError, JobFailedError
from chemoserve.client.replies import Job, Prediction, Question, Result

__all__ = ["ApiError", "ChemoserveError", "Client", "Job", "JobFailedError", "Prediction", "Question", "Result"]

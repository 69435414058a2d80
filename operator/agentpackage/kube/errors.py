"""What every part of the Kubernetes client raises."""


class KubeError(Exception):
    """`status` is the API server's HTTP status, or None if there was no answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

"""Requests with time-outs, waits and back-off: the one policy that every service's client runs under."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from typing import Any

import orjson
import requests
from requests.adapters import HTTPAdapter
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode
from websockets.sync.client import ClientConnection, connect

from torhid.sources.access import is_local
from torhid.sources.patience import CROWDED, Patience, Retry

#: Given a refusal's status, lower-case headers and JSON body, says what to raise.
Diagnose = Callable[[int, Mapping[str, str], dict[str, Any]], Exception]

#: The bytes in a stream's message at most, as in Jetstream's own client.
LARGEST_MESSAGE = 32 * 2**20

# At its debug level, the websockets library logs request headers, and so keys.
_SILENT = logging.Logger("torhid.websockets", logging.CRITICAL)


class TooLarge(Retry):
    """A stream was closed because its message was over `LARGEST_MESSAGE`."""


def rate_limit(title: str, reset: float | None, headers: Mapping[str, str]) -> Retry:
    """Wait until `reset`, in Unix seconds by the server's clock, which may differ from ours."""
    cause = f"{title}'s rate limit is reached"
    if reset is None:
        return Retry(cause, CROWDED)
    now = parsedate_to_datetime(headers["date"]).timestamp() if "date" in headers else time.time()
    return Retry(cause, seconds=max(reset - now, 0) + 1)


def _refusal(diagnose: Diagnose, status: int, headers: Mapping[str, str], content: bytes) -> Exception:
    try:
        body = orjson.loads(content)
    except orjson.JSONDecodeError:
        body = None
    return diagnose(status, headers, body if isinstance(body, dict) else {})


class Gateway(HTTPAdapter):
    """Sends a session's requests to one server, whatever host they name, and lets only good replies through.

    It adds the key itself, so that no client library sees or logs it. Redirects are refused: they could take
    the key elsewhere.
    """

    def __init__(
        self,
        server: str,
        timeout: float,
        patience: Patience,
        diagnose: Diagnose,
        token: Callable[[], str | None],
    ) -> None:
        super().__init__()
        self._server, self._timeout, self._patience = server, timeout, patience
        self._diagnose, self._token = diagnose, token
        self.streaming: requests.Response | None = None

    def attach(self, session: requests.Session) -> requests.Session:
        """Route all of a session's requests through here."""
        session.trust_env = not is_local(self._server)
        for scheme in ("http://", "https://"):
            session.mount(scheme, self)
        return session

    def send(self, request: requests.PreparedRequest, stream: bool = False, **options: Any) -> Any:  # type: ignore[override]
        request.url = self._server + request.path_url
        options |= {"stream": stream, "timeout": self._timeout}
        if stream:
            self.streaming = self._attempt(request, options)
            return self.streaming
        return self._patience.persist(lambda: self._attempt(request, options))

    def _attempt(self, request: requests.PreparedRequest, options: dict[str, Any]) -> requests.Response:
        signed, token = request.copy(), self._token()
        signed.headers.pop("Authorization", None)
        if token:
            signed.headers["Authorization"] = f"Bearer {token}"
        try:
            response = super().send(signed, **options)
            if response.status_code >= 300:
                raise _refusal(self._diagnose, response.status_code, response.headers, response.content)
            if not options["stream"]:
                orjson.loads(response.content)
        except requests.exceptions.SSLError:
            raise Retry(f"No trusted connection to {self._server} could be made") from None
        except requests.RequestException:
            raise Retry(f"{self._server} did not answer, or broke off") from None
        except orjson.JSONDecodeError:
            raise Retry(f"{self._server} did not answer in JSON") from None
        return response


@contextmanager
def websocket(
    server: str, path: str, timeout: float, diagnose: Diagnose, token: str | None = None
) -> Iterator[ClientConnection]:
    """Open a WebSocket that is pinged, so that a dead line is noticed. Its faults are raised as `Retry`."""
    try:
        with connect(
            server.replace("http", "ws", 1) + path,
            additional_headers={"Authorization": f"Bearer {token}"} if token else None,
            proxy=None if is_local(server) else True,
            open_timeout=timeout,
            ping_interval=timeout,
            ping_timeout=timeout,
            close_timeout=0.5,
            max_size=LARGEST_MESSAGE,
            logger=_SILENT,
        ) as connection:
            yield connection
    except InvalidStatus as error:
        reply = error.response
        headers = {name.lower(): value for name, value in reply.headers.raw_items()}
        raise _refusal(diagnose, reply.status_code, headers, bytes(reply.body or b"")) from None
    except (OSError, WebSocketException) as error:
        if (
            isinstance(error, ConnectionClosed)
            and error.sent
            and error.sent.code == CloseCode.MESSAGE_TOO_BIG
        ):
            raise TooLarge(f"{server} sent an event over {LARGEST_MESSAGE >> 20} MiB") from None
        raise Retry(f"The stream from {server} broke off or went silent") from None

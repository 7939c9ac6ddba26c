"""Keeps out everyone but the user who started the server.

Any site that the user visits can send requests to a local port, and so can the machine's other
users. So every address starts with a secret, and a request must come from the page itself.
"""

import secrets
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from werkzeug import Response
from werkzeug.utils import redirect

HOST = "127.0.0.1"


class Guard:
    """A browser is opened with `invitation`, since others can read its command line.

    That leads to `address`, once.
    """

    def __init__(self, app: WSGIApplication, port: int) -> None:
        self.app = app
        self.hosts = [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")]
        self.token, self.unused_invitations = secrets.token_urlsafe(), [secrets.token_urlsafe()]
        self.address = f"http://{HOST}:{port}/{self.token}/"
        self.invitation = f"http://{HOST}:{port}/{self.unused_invitations[0]}"

    def __call__(self, request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        host, secret = request.get("HTTP_HOST"), (shift_path_info(request) or "").encode()
        if host in self.hosts and request.get("HTTP_ORIGIN") in (None, f"http://{host}"):
            if secrets.compare_digest(secret, self.token.encode()):
                return self.app(request, respond)
            if any(secrets.compare_digest(secret, one.encode()) for one in self.unused_invitations):
                self.unused_invitations = []
                return redirect(self.address)(request, respond)
        return Response(status=403)(request, respond)

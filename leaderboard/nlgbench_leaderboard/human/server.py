"""The rating page's server. It listens on loopback, and sends no system's name."""

import json
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from secrets import compare_digest
from typing import Any
from urllib.parse import urlsplit

from nlgbench import BenchError
from nlgbench.tables import parse_number
from nlgbench_leaderboard.human.ratings import LIKERT_POINTS, Rating, checked, maybe_thousands, rater_name
from nlgbench_leaderboard.human.store import Store
from nlgbench_leaderboard.human.study import MAGNITUDE_RULE, Screen, Study

_FILES = {
    "": ("index.html", "text/html"),
    "page.js": ("page.js", "text/javascript"),
    "page.css": ("page.css", "text/css"),
}
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'; base-uri 'none'"
_LONGEST_REQUEST = 1 << 16
_LONGEST_NAME = 80


class _BadAnswer(BenchError):
    """Advice to a rater about one answer, which is counted from the top of the screen."""

    def __init__(self, advice: str, position: int) -> None:
        super().__init__(advice)
        self.position = position


class RatingServer(ThreadingHTTPServer):
    """Call `serve_forever`, and open `url`. Port 0 takes any free one. A new study is stored once the port is bound."""

    def __init__(self, study: Study, store: Store, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise BenchError(
                f"cannot listen on port {port}: {error}. Nothing was changed.\n"
                "If bench human serve is running already, use that one or stop it. "
                "Or choose another --port, and give the raters the new address."
            ) from None
        self.study, self.store = store.begin(study), store
        store.served(self.study, self.server_port)
        self.url = f"http://127.0.0.1:{self.server_port}/{self.study.secret}/"

    def respond(self, request: dict[str, Any]) -> dict[str, Any]:
        """Store the request's `answer`, if it has one. Give the screen `at`, or else the first unrated one."""
        study, rater = self.study, rater_name(request["rater"])
        if not (0 < len(rater) <= _LONGEST_NAME and rater.isprintable()):
            raise BenchError(f"Give a name of up to {_LONGEST_NAME} characters.")
        screens = study.order(rater)
        if answer := request.get("answer"):
            ratings = self._ratings(rater, {screen.id: screen for screen in screens}[answer["screen"]], answer)
            self.store.add((study.test_set, rating) for rating in ratings)
        answers = self.store.answers(study, rater)

        def values(screen: Screen, criterion: str) -> list[float | None]:
            keys = [(study.comparison(screen), criterion, systems[0]) for systems in screen.systems]
            return [answers.get(key) for key in keys]

        waiting = [at for at, screen in enumerate(screens) if any(None in values(screen, c) for c in study.criteria)]
        at = request.get("at")
        if at is None:
            at = min(waiting, default=len(screens))
        elif at not in range(len(screens) + 1):  # the last position is the closing page
            raise IndexError(at)
        state = {"at": at, "total": len(screens), "done": len(screens) - len(waiting), "screen": None}
        if at == len(screens):
            return state
        screen, places = screens[at], study.places(rater, screens[at])
        shown = {
            "id": screen.id,
            "points": LIKERT_POINTS if study.scale == "likert" else None,
            "input": list(screen.fields.items()) if study.shows_input else [],
            "rule": MAGNITUDE_RULE,
            "notice": study.notice,
            "texts": [screen.texts[place] for place in places],
            "criteria": [
                {"name": name, "question": question, "values": [values(screen, name)[place] for place in places]}
                for name, question in study.criteria.items()
            ],
        }
        return {**state, "screen": shown}

    def _ratings(self, rater: str, screen: Screen, answer: dict[str, Any]) -> list[Rating]:
        """`answer` holds what the rater typed or chose, for each criterion, in the order of their own screen."""
        ratings: list[Rating] = []
        positions = count()
        for criterion in self.study.criteria:
            seen = [self._value(str(typed).strip(), next(positions)) for typed in answer["values"][criterion]]
            values = [value for _, value in sorted(zip(self.study.places(rater, screen), seen, strict=True))]
            ratings += self.study.ratings(rater, screen, criterion, values)
        return ratings

    def _value(self, typed: str, position: int) -> float:
        value = parse_number(typed)
        if self.study.scale == "likert":
            if value is None:
                raise _BadAnswer("Please answer this question too.", position)
            return checked(value, "likert", "This answer")
        if maybe_thousands(typed):
            whole, fraction = typed[:-4], typed[-3:]
            advice = f"Is that a whole number? If so, write {whole}{fraction}. If not, use fewer decimals."
        elif value is None:
            advice = "Please give this text a number, such as 100 or 87.5."
        elif value <= 0:
            advice = (
                "Even the worst text needs a number above 0. If it is a tenth as good as a text of 100, give it 10."
            )
        else:
            return value
        raise _BadAnswer(advice, position)


class _Handler(BaseHTTPRequestHandler):
    server: RatingServer
    timeout = 30

    def do_GET(self) -> None:
        if (name := self._name()) not in _FILES:
            return self._fail(HTTPStatus.NOT_FOUND, "Open the whole address that bench human serve printed.")
        file, kind = _FILES[name]
        return self._send(HTTPStatus.OK, (Path(__file__).parent / "page" / file).read_bytes(), kind)

    def do_POST(self) -> None:
        # A page from elsewhere has another origin, and may not send JSON here without asking first.
        own_page = self.headers["Origin"] in (None, f"http://{self.headers['Host']}")
        if self._name() != "screen" or not own_page or self.headers.get_content_type() != "application/json":
            return self._fail(HTTPStatus.FORBIDDEN, "Only the rating page may send answers. Open its address again.")
        try:
            if not 0 <= (length := int(self.headers["Content-Length"])) < _LONGEST_REQUEST:
                raise ValueError(length)
            state = self.server.respond(json.loads(self.rfile.read(length)))
        except _BadAnswer as error:
            body = json.dumps({"advice": str(error), "position": error.position})
            return self._send(HTTPStatus.BAD_REQUEST, body.encode(), "application/json")
        except BenchError as error:
            return self._fail(HTTPStatus.BAD_REQUEST, str(error))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
            return self._fail(HTTPStatus.BAD_REQUEST, "The answer was not understood. Reload the page.")
        return self._send(HTTPStatus.OK, json.dumps(state).encode(), "application/json")

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged: their addresses hold the secret."""

    def _name(self) -> str | None:
        """The requested file. None without the study's secret, or under a foreign host name (DNS rebinding)."""
        secret, slash, name = urlsplit(self.path).path[1:].partition("/")
        local = (self.headers["Host"] or "").partition(":")[0] in ("127.0.0.1", "localhost")
        return name if local and slash and compare_digest(secret.encode(), self.server.study.secret.encode()) else None

    def _fail(self, status: HTTPStatus, message: str) -> None:
        self._send(status, message.encode(), "text/plain")

    def _send(self, status: HTTPStatus, body: bytes, kind: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

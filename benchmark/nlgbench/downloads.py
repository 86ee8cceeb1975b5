"""Downloads, kept in the cache folder between commands."""

from hashlib import sha256 as digest
from pathlib import Path
from urllib.parse import urlsplit

from nlgbench.api.errors import BenchError
from nlgbench.api.progress import Progress
from nlgbench.files import cache_folder, replacing


def download(url: str, progress: Progress, *, sha256: str | None = None, way_out: str = "") -> Path:
    """The cached copy of `url`, fetched if there is none. A failed or cut-off download leaves nothing behind.

    `way_out` ends the error message: how the user can give the file from disk instead.
    """
    name = Path(urlsplit(url).path).name
    path = cache_folder() / "downloads" / digest(f"{url} {sha256}".encode()).hexdigest()[:12] / name
    if path.is_file():
        return path

    import requests

    # With a compressed transfer, the client would unpack a .gz file and could not check its length.
    headers, checksum = {"Accept-Encoding": "identity"}, digest()
    try:
        with replacing(path) as temporary, requests.get(url, headers=headers, stream=True, timeout=60) as response:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            with temporary.open("wb") as file:
                for chunk in response.iter_content(1 << 20):
                    file.write(chunk)
                    checksum.update(chunk)
                    progress(file.tell(), size or None, f"downloading {name}")
            if not temporary.stat().st_size:
                raise OSError("the server sent nothing")
            if temporary.stat().st_size < size or (sha256 and checksum.hexdigest() != sha256):
                raise OSError("it is cut off, or is not the expected file: its checksum differs")
    except OSError as error:  # the errors of requests are among these
        raise BenchError(f"{url} could not be downloaded: {_cause(error)}.\n{way_out or 'Try again.'}") from None
    return path


def _cause(error: OSError) -> str:
    import requests

    if isinstance(error, requests.HTTPError):
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "it was cut off before its end"
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate could not be verified"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server could not be reached, or stopped answering"
    return error.strerror or str(error)

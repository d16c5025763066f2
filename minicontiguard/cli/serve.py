"""`serve`: answer Perspective and OpenAI moderation requests over HTTP."""

import argparse
import ipaddress
import signal
from contextlib import closing

from minicontiguard.cli.scoring import add_model_argument, add_terms_arguments, add_threshold_argument, terms_from
from minicontiguard.errors import UserError
from minicontiguard.serve import Application
from minicontiguard.serve.access import KEY_VARIABLE
from minicontiguard.serve.server import Server
from minicontiguard.system.terminal import say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The server reloads --model, which may be a link, whenever its files change. "
        f"To require a key, put it in {KEY_VARIABLE}. Clients send it as ?key=, in the header X-Goog-Api-Key or as a "
        "bearer token, and only /health and the discovery document are answered without it. "
        "Ctrl-C or SIGTERM stops the server once it has answered the requests in hand."
    )
    add_model_argument(parser)
    add_threshold_argument(parser)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument(
        "--port",
        type=int,
        default=8080,
        metavar="N",
        help="the port to listen on, or 0 for any free one (default: %(default)s)",
    )
    parser.add_argument(
        "--public-url", metavar="URL", help="the URL that clients call, if they use a DNS name or a proxy"
    )
    add_terms_arguments(parser)


def run(args: argparse.Namespace) -> None:
    app = Application(args.model, args.threshold, args.public_url, terms_from(args))
    try:
        server = Server(app, args.host, args.port)
    except (OSError, OverflowError) as error:
        raise UserError(f"cannot listen on {args.host}:{args.port} ({error}); change --host or --port") from None
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: server.stop())
    if not (app.access.key_digest or ipaddress.ip_address(server.address).is_loopback):
        say(f"Anyone who can reach this address can use the detector; set {KEY_VARIABLE} to require a key")
    say(f"Listening on {server.url}")
    with closing(app):
        server.run()

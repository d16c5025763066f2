"""`serve`: answer Perspective and OpenAI moderation requests over HTTP."""

import argparse
import ipaddress
import signal
from contextlib import closing

from minicontiguard.cli.scoring import add_terms_arguments, terms_from
from minicontiguard.errors import UserError
from minicontiguard.serve import Application
from minicontiguard.serve.access import KEY_VARIABLE
from minicontiguard.serve.server import Server
from minicontiguard.system.terminal import say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"To require a key of clients, put it in {KEY_VARIABLE}."
    parser.add_argument("--model", metavar="DIR", help="a model folder, or a link to one; reloaded when it changes")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8080, metavar="N", help="0 is any free port (default: %(default)s)")
    parser.add_argument("--threshold", type=float, help="the lowest score to flag (default: the model's own)")
    parser.add_argument("--public-url", metavar="URL", help="what clients call, if that is a DNS name or a proxy")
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

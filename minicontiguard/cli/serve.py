"""`serve`: answer Perspective and OpenAI moderation requests over HTTP."""

import argparse
import ipaddress
import os
import signal
from contextlib import closing

from minicontiguard.cli.scoring import (
    add_model_argument,
    add_terms_arguments,
    add_threshold_argument,
    add_verdict_arguments,
)
from minicontiguard.errors import UserError
from minicontiguard.serve import Application
from minicontiguard.serve.access import KEY_VARIABLE
from minicontiguard.serve.server import Server
from minicontiguard.system.terminal import say
from minicontiguard.terms import TermFiles


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The server reloads --model, which may be a link, --allow and --flag whenever their files change. "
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
    add_verdict_arguments(parser, by_default="the moderations route flags it, with no category")
    add_terms_arguments(parser)


def run(args: argparse.Namespace) -> None:
    terms = TermFiles(args.allow, args.flag)
    app = Application(
        args.model,
        args.threshold,
        args.public_url,
        terms,
        allow_unreadable=args.allow_unreadable,
        allow_swearing=args.allow_swearing,
    )
    try:
        server = Server(app, args.host, args.port)
    except (OSError, OverflowError) as error:
        raise UserError(f"cannot listen on {args.host}:{args.port} ({error}); change --host or --port") from None
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: server.stop())
    if not (app.access.key_digest or ipaddress.ip_address(server.address).is_loopback):
        say(f"Anyone who can reach this address can use the detector; set {KEY_VARIABLE} to require a key")
        if not args.public_url:
            say(
                "A client that calls this server by a DNS name, such as its Compose service's, will get HTTP 403; "
                f"set {KEY_VARIABLE}, or add --public-url http://NAME:{server.port}"
            )
    say(f"Listening on {server.url}")
    with closing(app):
        server.run()
    if app.has_long_work:  # nobody waits for it, but a thread cannot be stopped, and the interpreter would wait
        os._exit(0)

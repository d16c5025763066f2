"""The description of Perspective from which Google's clients build their methods."""

from minicontiguard.serve.messages import Reply, json_reply
from minicontiguard.serve.perspective import PATH, VERSION


def describe(root: str) -> Reply:
    """The clients will send their calls to `root`."""
    analyze = {
        "id": "commentanalyzer.comments.analyze",
        "path": PATH.removeprefix("/"),
        "httpMethod": "POST",
        "request": {"$ref": "AnalyzeCommentRequest"},
        "response": {"$ref": "AnalyzeCommentResponse"},
    }
    schemas = ("AnalyzeCommentRequest", "AnalyzeCommentResponse")
    document = {
        "kind": "discovery#restDescription",
        "name": "commentanalyzer",
        "version": VERSION,
        "rootUrl": root,
        "servicePath": "",
        "batchPath": "batch",
        "parameters": {"key": {"type": "string", "location": "query"}},
        "schemas": {name: {"id": name, "type": "object"} for name in schemas},
        "resources": {"comments": {"methods": {"analyze": analyze}}},
    }
    return json_reply(document)

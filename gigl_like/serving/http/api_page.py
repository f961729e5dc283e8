"""The page at `/docs`: each route, with its fields and a form that sends it. It loads nothing from anywhere."""

import json
from html import escape
from importlib.resources import files
from typing import Any

Schema = dict[str, Any]
_BLANKS: dict[str, Any] = {"array": [], "object": {}}


def api_page(description: Schema) -> str:
    """From the OpenAPI description."""
    types = description["components"]["schemas"]
    sections = [
        _section(method.upper(), path, operation, types)
        for path, operations in description["paths"].items()
        for method, operation in operations.items()
    ]
    page = files(__package__).joinpath("api_page.html").read_text(encoding="utf-8")
    return page.replace("<!-- routes -->", "\n".join(sections))


def _section(method: str, path: str, operation: Schema, types: Schema) -> str:
    parts = [f"<h2>{method} {escape(path)}</h2>", f"<p>{escape(operation.get('description', ''))}</p>"]
    if body := _fields(operation.get("requestBody", {}), types):
        blank = {name: _BLANKS.get(body["properties"][name].get("type"), "") for name in body.get("required", [])}
        parts += [_table("Send", body), f"<textarea aria-label='Body'>{escape(json.dumps(blank))}</textarea>"]
    parts.append("<button>Send</button><pre></pre>")
    if reply := _fields(operation["responses"]["200"], types):
        parts.append(_table("Each result has", reply))
    return f"<form data-method='{method}' data-path='{escape(path)}'>{''.join(parts)}</form>"


def _fields(message: Schema, types: Schema) -> Schema | None:
    """The named type of a request or a reply, or of its items."""
    schema = message.get("content", {}).get("application/json", {}).get("schema", {})
    return types.get(schema.get("items", schema).get("$ref", "").rpartition("/")[2])


def _table(title: str, schema: Schema) -> str:
    rows = []
    for name, field in schema["properties"].items():
        notes = [field.get("description", "")]
        if title == "Send" and name in schema.get("required", []):
            notes.insert(0, "Required.")
        elif title == "Send" and "default" in field:
            notes.append(f"By default, {json.dumps(field['default'])}.")
        cells = f"<code>{escape(name)}</code>", escape(_type_name(field)), escape(" ".join(notes).strip())
        rows.append(f"<tr><td>{'</td><td>'.join(cells)}</td></tr>")
    return f"<table><caption>{title}</caption>{''.join(rows)}</table>"


def _type_name(schema: Schema) -> str:
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "anyOf" in schema:
        return " or ".join(map(_type_name, schema["anyOf"]))
    if "enum" in schema:
        return " or ".join(map(json.dumps, schema["enum"]))
    if schema.get("items"):
        return f"list of ({_type_name(schema['items'])})"
    return schema.get("type", "any").replace("array", "list")

import json
import re

from tests.service.harness import Server


def operations(document):
    """In the order of the docs page: by tag, and then as listed."""
    return [
        (method.upper(), path, operation)
        for tag in document["tags"]
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
        if tag["name"] in operation["tags"]
    ]


def test_the_examples_run_as_they_are_from_the_top_down(tmp_path):
    with Server(tmp_path) as server:
        document, downloaded = server.get("/openapi.json").json(), None
        assert len(operations(document)) == sum(map(len, document["paths"].values()))
        for method, path, operation in operations(document):
            values = {
                parameter["name"]: next(iter(parameter["examples"].values()))["value"]
                for parameter in operation.get("parameters", [])
                if parameter["required"]
            }
            content = operation.get("requestBody", {}).get("content", {})
            body = {"files": {"file": downloaded}} if content else {}
            if "application/json" in content:
                body = {"json": content["application/json"]["examples"]["demo"]["value"]}
            reply = server.request(method, path.format(**values), **body)
            assert reply.is_success, f"{method} {path}: {reply.text}"
            assert str(reply.status_code) in operation["responses"]
            if path.endswith("/artifact"):
                downloaded = reply.content


def test_every_reference_in_the_document_resolves(server):
    document = server.get("/openapi.json").json()
    known = {f"#/components/schemas/{name}" for name in document["components"]["schemas"]}
    assert set(re.findall(r'"\$ref": "(.*?)"', json.dumps(document))) == known
    assert "#/components/schemas/HTTPValidationError" not in known


def test_the_docs_page_needs_no_other_host(server):
    links = re.findall(r'(?:src|href)="(.*?)"', server.get("/docs").text)
    assert links
    assert all(re.match(r"/\w", link) for link in links)
    assert all(server.get(link).is_success for link in links)

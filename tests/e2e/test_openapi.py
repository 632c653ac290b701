"""/openapi.json is valid, and says what the daemon does."""

import io
import itertools
import json
import re
import shutil
import subprocess
import tarfile
import urllib.parse
from pathlib import Path

import pytest

import png_file
from harness import PATIENCE_SECONDS, form, image_part, pipeline_part
from images import noise
from site_files import SiteFiles, filter_file

ROOT = Path(__file__).parents[2]
IMAGE = png_file.write(noise(24, 16))
TOKEN = {"Authorization": "Bearer sesame"}

MEASURES = "phash,sharpness,colors,blurhash,thumbhash"

MORPHOLOGY = ["erode", "dilate", "open", "close", "tophat", "blackhat", "gradient"]

# Values for the arguments that an operation cannot do without.
NEEDED = {"resize": {"width": 9}, "thumbnail": {"width": 9}, "crop": {"width": 9},
          "pad": {"right": 1}, "convolve": {"kernel": [[1]]},
          "matrix": {"matrix": [[0, 0, 1], [0, 1, 0], [1, 0, 0]]},
          "dog": {"sigma1": 1, "sigma2": 2}, "levels": {"low": 1, "high": 2},
          "canny": {"low": 0, "high": 1200}, "deconvolve": {"sigma": 1},
          **dict.fromkeys(MORPHOLOGY, {"radius": 1}),
          "perspective": {"corners": [[0, 0], [9, 0], [9, 9], [0, 9]]},
          "watermark": {"image": "confidential"}, "round": {"radius": 2}, "text": {"text": "i"},
          "combine": {"name": "flat", "mode": "flatfield"}}

# Their arguments limit each other, which a schema does not say.
RULED = {"binarize", "centercrop", "combine", "deconvolve", "dog", "levels", "text", "watermark",
         *MORPHOLOGY}


def closed(node):
    """The document leaves replies room for new keys. In this copy an undescribed key is wrong."""
    if isinstance(node, list):
        return [closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    rule = {"additionalProperties": False} if "properties" in node else {}
    return rule | {key: closed(value) for key, value in node.items()}


class Description:
    def __init__(self, document):
        self.jsonschema = pytest.importorskip("jsonschema", reason="needs python3-jsonschema")
        self.document = closed(document)

    def follow(self, node):
        if "$ref" not in node:
            return node
        _, _, section, name = node["$ref"].split("/")
        return self.document["components"][section][name]

    def faults(self, schema, value):
        schema = {"$ref": f"#/components/schemas/{schema}"} if isinstance(schema, str) else schema
        whole = schema | {"components": self.document["components"]}
        return [fault.message
                for fault in self.jsonschema.Draft202012Validator(whole).iter_errors(value)]

    def check_reply(self, method, target, reply):
        operation = self.document["paths"][target.partition("?")[0]][method.lower()]
        response = self.follow(operation["responses"][str(reply.status)])
        for name, header in response["headers"].items():
            assert name in reply.headers or not self.follow(header).get("required")
        media_type = reply.headers.get_content_type()
        assert media_type in response["content"]
        if media_type.endswith("json"):
            body = json.loads(reply.body)
            assert self.faults(response["content"][media_type]["schema"], body) == []
            assert reply.status < 300 or f"`{body['code']}`" in response["description"]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    site = SiteFiles(tmp_path_factory.mktemp("guarded"))
    site.write("tokens", "sesame\n")
    site.write("mark.png", IMAGE)
    site.add_filters(confidential_look=filter_file(
        "return window(0, 0);", "number amount 0 to 1, default 0.5: How much"))
    site.write("prismd.conf", "token-file = tokens\nmax-pixels = 1000000\nsource-root = .\n"
                              "[watermarks]\nconfidential = mark.png\n")
    with site.daemon() as running:
        yield running


@pytest.fixture(scope="module")
def document(guarded):
    return guarded.request("GET", "/openapi.json", headers=TOKEN).json()


@pytest.fixture(scope="module")
def description(document):
    return Description(document)


def is_accepted(daemon, pipeline):
    """The pipeline is read before the image, so bytes that are none spare the work."""
    body, headers = form(pipeline_part(pipeline), image_part(b"no image"))
    status = daemon.request("POST", "/v1/process", body, headers | TOKEN).status
    assert status in (400, 415)
    return status == 415


@pytest.mark.once
def test_a_validator_passes_it(document, tmp_path):
    validator = ROOT / "node_modules/.bin/validate-api"
    if not validator.exists() or not shutil.which("node"):
        pytest.skip("needs Node and npm ci")
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    result = subprocess.run([validator, tmp_path / "openapi.json"], capture_output=True, text=True,
                            timeout=PATIENCE_SECONDS)
    assert result.returncode == 0, result.stdout + result.stderr
    assert json.loads(result.stdout)["valid"]


@pytest.mark.once
def test_every_schema_is_valid(guarded, description):
    """OpenAPI's own schema does not look inside them."""
    public = guarded.request("GET", "/openapi.json").json()
    description.jsonschema.Draft202012Validator.check_schema(
        {"$defs": public["components"]["schemas"]})


def test_every_route_is_described(daemon, document):
    """To mend this, add the path to src/routes/openapi.json."""
    detail = json.loads(daemon.request("GET", "/nowhere").body)["detail"]
    routes = detail.partition("the routes are ")[2].split(", ")
    assert {path.partition("{")[0] for path in document["paths"]} == {
        route.partition("{")[0] for route in routes}
    for path, item in document["paths"].items():
        allowed = daemon.request("DELETE", path).headers["Allow"].lower().split(", ")
        assert set(item) == set(allowed) - {"put", "head"}, path


def test_security_is_what_the_daemon_demands(guarded, daemon, document):
    for path, item in document["paths"].items():
        for method, operation in item.items():
            refused = guarded.request(method.upper(), path).status == 401
            assert operation["security"] == ([{"token": []}] if refused else []), path
            assert ("401" in operation["responses"]) == refused
    unguarded = daemon.request("GET", "/openapi.json").json()
    assert unguarded["paths"]["/v1/status"]["get"]["security"] == [{"token": []}, {}]
    assert unguarded["info"]["version"] == daemon.status()["version"]


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}])
def test_only_a_token_shows_the_site(guarded, document, headers):
    schemas = document["components"]["schemas"]
    marks = schemas["WatermarkOperation"]["properties"]["image"]["anyOf"][1]
    assert marks["enum"] == ["confidential"]
    assert schemas["Confidential_lookOperation"]["properties"]["amount"]["default"] == 0.5
    public = guarded.request("GET", "/openapi.json", headers=headers)
    assert b"confidential" not in public.content().lower()
    assert "WatermarkOperation" in public.json()["components"]["schemas"]


@pytest.mark.once
def test_every_documented_error_has_its_status(document):
    rows = re.findall(r"^\| (\d{3}) \| `(\w+)` \|", (ROOT / "docs/api.md").read_text(), re.M)
    assert len(rows) > 15
    for status, code in rows:
        if status != "405":  # which no described request gets
            response = document["components"]["responses"][f"Problem{status}"]
            assert f"`{code}`" in response["description"]


@pytest.mark.once
def test_replies_are_as_described(guarded, description):
    renditions = urllib.parse.quote('{"renditions": {"a": {}}}')
    formats = set(guarded.request("GET", "/v1/status", headers=TOKEN).json()["formats"])
    requests = [(200, "GET", path + "?source=local:///mark.png" * ("post" in item), None)
                for path, item in description.document["paths"].items()
                if "get" in item and "{" not in path]
    requests += [(200, "POST", f"/v1/process?format={name}", IMAGE)
                 for name in formats - {"gif", "heic", "bmp", "ico", "svg"}]
    requests += [(200, "POST", f"/v1/process?pipeline={renditions}", IMAGE),
                 (200, "POST", f"/v1/pipeline?op=watermark:confidential&pipeline={renditions}",
                  None),
                 (400, "POST", "/v1/pipeline", IMAGE),
                 (200, "POST", "/v1/info", IMAGE),
                 (200, "POST", f"/v1/info?stats=true&measure={MEASURES}", IMAGE),
                 (403, "GET", "/v1/info?source=local:///../x", None),
                 (404, "GET", "/v1/process?source=local:///x", None),
                 (400, "POST", "/v1/info?op=blur", IMAGE),
                 (400, "POST", "/v1/process?op=blurr", IMAGE),
                 (400, "POST", "/v1/batch?op=blurr", IMAGE),
                 (413, "POST", "/v1/process?op=resize:9000", IMAGE),
                 (415, "POST", "/v1/process", b"no image"),
                 (422, "POST", "/v1/process", IMAGE[:200])]
    for status, method, target, body in requests:
        reply = guarded.request(method, target, body, TOKEN)
        assert reply.status == status, target
        description.check_reply(method, target, reply)
    description.check_reply("GET", "/v1/ops", guarded.request("GET", "/v1/ops"))


@pytest.mark.once
@pytest.mark.parametrize("query",
                         [f"format=jpeg&measure={MEASURES},stats",
                          "on-error=drop-sample&include=*.png",
                          "pipeline=" + urllib.parse.quote('{"renditions": {"a": {}}}')])
def test_a_manifest_is_as_described(guarded, description, query):
    members = {"good.png": IMAGE, "good.txt": b"a caption", "bad.png": IMAGE[:200], "bad.txt": b"a"}
    body, headers = form(*((f'name="image"; filename="{name}"', content)
                           for name, content in members.items()))
    reply = guarded.request("POST", f"/v1/batch?{query}", body, headers | TOKEN)
    description.check_reply("POST", "/v1/batch", reply)
    with tarfile.open(fileobj=io.BytesIO(reply.content())) as archive:
        manifest = json.load(archive.extractfile("manifest.json"))
    assert {200, 422} <= {item["status"] for item in manifest["items"]}
    assert description.faults("Manifest", manifest) == []


@pytest.mark.once
def test_documented_pipelines_fit(description):
    pages = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("api", "pipelines"))
    starts = re.finditer(r'pipeline=(?=\{)|```json\n(?=\{"ops")', pages)
    pipelines = [json.JSONDecoder().raw_decode(pages, start.end())[0] for start in starts]
    assert len(pipelines) >= 3
    pipelines += description.document["components"]["schemas"]["Pipeline"]["examples"]
    for pipeline in pipelines:
        assert description.faults("Pipeline", pipeline) == []
    calls = re.findall(r"^`op=(.*)`$", (ROOT / "docs/operations.md").read_text(), re.M)
    assert len(calls) > 25
    for call in calls:
        assert description.faults("OperationText", call) == []


def least_value(schema):
    choice = schema.get("oneOf", [schema])[0]
    return choice["enum"][0] if "enum" in choice else choice.get("minimum")


def probes(schema):
    """Values on both sides of each limit."""
    yield from [{}, "nonsense"]
    for choice in schema.get("oneOf") or schema.get("anyOf", [schema]):
        yield from choice.get("enum", [])
        if "maximum" in choice:
            yield from [choice["maximum"], choice["maximum"] * 1.5, -abs(choice["minimum"]) * 2 - 1]
        if choice.get("type") == "integer":
            yield choice["minimum"] + 0.5


@pytest.mark.once
def test_each_operation_takes_what_its_schema_takes(guarded, description):
    mapping = description.document["components"]["schemas"]["Operation"]["discriminator"]["mapping"]
    listed = guarded.request("GET", "/v1/ops", headers=TOKEN).json()["ops"]
    assert list(mapping) == [operation["name"] for operation in listed]
    for name, reference in mapping.items():
        schema = description.follow({"$ref": reference})
        properties = schema["properties"]
        base = {key: least_value(properties[key]) for key in schema["required"]}
        base |= NEEDED.get(name, {})
        defaults = {key: each["default"] for key, each in properties.items() if "default" in each}
        keys = {"with.flat": "local:///mark.png"} if name == "combine" else {}
        assert is_accepted(guarded, {"ops": [defaults | base]} | keys), name
        calls = [defaults | base, base | {"unknown": 1}]
        calls += [{key: base[key] for key in base if key != left} for left in schema["required"]]
        calls += [base | {key: value} for key in properties if key != "op"
                  for value in probes(properties[key])]
        for call in calls:
            fits = not description.faults(schema, call)
            if not (fits and name in RULED):
                assert fits == is_accepted(guarded, {"ops": [call]} | keys), call


@pytest.mark.once
def test_each_output_key_takes_what_its_schema_takes(guarded, description):
    components = description.document["components"]
    for key in guarded.request("GET", "/v1/ops", headers=TOKEN).json()["output"]:
        name = key["name"]
        schema = components["parameters"][name]["schema"]
        assert "default" not in schema
        usual = key.get("default", {"keyword": {}, "boolean": True}.get(key["type"], 1))
        names = [name, *(f"{each}.{name}" for each in key["formats"])]
        assert all(components["parameters"][each]["schema"] == schema for each in names)
        for name, value in itertools.product(names, [*probes(schema), usual]):
            pipeline = {name: value} | ({} if name in ("format", "depth") else {"format": "npy"})
            pipeline = pipeline | {"dtype": "float32"} if name in ("mean", "std") else pipeline
            for whole in (pipeline, {"renditions": {"only": pipeline}}):
                fits = not description.faults("Pipeline", whole)
                assert fits == is_accepted(guarded, whole), whole


def convolve(kernel):
    return {"ops": [{"op": "convolve", "kernel": kernel}]}


def tensor(mean):
    return {"format": "npy", "dtype": "float16", "mean": mean}


@pytest.mark.once
@pytest.mark.parametrize("right, wrong", [
    ({"ops": ["flip"] * 32}, {"ops": ["flip"] * 33}),
    ({"ops": ["blur:2"]}, {"ops": ["blurr:2"]}),
    ({"ops": [{"op": "invert"}]}, {"ops": [{"op": "negate"}]}),
    ({"ops": []}, {"op": "invert"}),
    (convolve([1] * 127), convolve([1] * 128)),
    (convolve([[1]] * 127), convolve([[1]] * 128)),
    (convolve("1,2/3,4"), convolve([])),
    (tensor([1] * 4), tensor([1] * 5)),
    ({"background": "#Ff80"}, {"background": "ff800"}),
    ({"renditions": {str(n): {} for n in range(16)}},
     {"renditions": {str(n): {} for n in range(17)}}),
    ({"renditions": {"a" * 40: "format=png"}}, {"renditions": {"a" * 41: "format=png"}}),
    ({"renditions": {"1_b-c": {}}}, {"renditions": {"a.b": {}}}),
    ({"renditions": {"a": {}}}, {"renditions": {"a": {"renditions": {"b": {}}}}}),
    ({}, {"renditions": {}}),
])
def test_the_schema_and_the_daemon_draw_the_same_line(guarded, description, right, wrong):
    assert description.faults("Pipeline", right) == [] and is_accepted(guarded, right)
    assert description.faults("Pipeline", wrong) and not is_accepted(guarded, wrong)

"""A LabKey assay transform script that adds gpengine's forecast to each result row.

Edit the settings, and attach this file to an assay design. It needs only the standard library.
docs/lims.md has the steps. To try it by hand, pass a run-properties file.
"""

import csv
import html
import http.client
import io
import ipaddress
import json
import os
import re
import sys
import time
import urllib.error
import urllib.parse
import urllib.request

URL = "http://localhost:8000"
MODEL = "viability@production"
# Other fields of /predict, such as {"threshold": 0.7, "units": {"temp_c": "degF"}}.
FIELDS = {}
# The model's columns that are run or batch fields in LabKey, such as ["lab"].
RUN_FIELDS = []
# False imports a row that can't be forecast, with its reason in pred_errors.
REJECT_BAD_ROWS = True
# True lets the operator review warnings first. Leave it False for Import in Background.
PAUSE_ON_WARNINGS = False

RUN_PROPERTIES = r"${runInfo}"  # LabKey writes the path here before it runs the script
PREFIX = "pred_"
TSV = "text/tab-separated-values"
DECIMAL_COMMA = re.compile(r"-?\d+,\d+(e[+-]\d+)?")
PAUSES = (1, 2, 4)  # seconds between attempts
TIMEOUT_SECONDS = 120
MOST_MESSAGES = 50


class RejectedError(Exception):
    """The run can't be imported. The arguments are messages for the operator."""


def main(path):
    properties = {name: values for name, *values in read_tsv(path)}
    try:
        warnings = transform(properties)
    except RejectedError as error:
        # The exit code stays 0, or LabKey would show raw output in place of these.
        report(properties, "error", error.args)
        return
    report(properties, "warn", warnings)
    # Once the operator has chosen to proceed, the script runs again with the level ERROR.
    if warnings and PAUSE_ON_WARNINGS and properties.get("severityLevel", [""])[0] == "WARN":
        write_tsv(properties["transformedRunPropertiesFile"][0], [["maximumSeverity", "WARN"]])
        with open("errors.html", "w", encoding="utf-8") as page:
            page.write("<br>\n".join(map(html.escape, capped(warnings))))


def transform(properties):
    """Write the results with their forecasts, and return the warnings."""
    if len(properties.get("runDataFile", ())) < 3:
        raise RejectedError("LabKey gave the script no result data.")
    source, _, destination = properties["runDataFile"][:3]
    results = without_forecasts(read_tsv(source))
    if len(results) < 2:
        return []
    answered = predict(with_run_fields(results, properties))
    if len(answered) != len(results):
        raise RejectedError("gpengine read another number of rows than LabKey did.")
    errors, warnings = (row_messages(answered, PREFIX + name) for name in ("errors", "warnings"))
    if errors and REJECT_BAD_ROWS:
        raise RejectedError(*errors)
    # The lab's own cells are taken from the input: a reply guards some against spreadsheets.
    write_tsv(destination, [row + forecasts(answered, n) for n, row in enumerate(results)])
    return errors + warnings


def forecasts(answered, n):
    """With decimal points: cells like the wells 1,2 can bring a reply in decimal commas."""
    cells = zip(answered[0], answered[n])  # noqa: B905 (strict needs Python 3.10)
    return [
        cell.replace(",", ".") if DECIMAL_COMMA.fullmatch(cell) else cell
        for name, cell in cells
        if name.startswith(PREFIX)
    ]


def without_forecasts(table):
    """The design's own pred_ fields may come in empty, or filled by an earlier import."""
    own = [
        k for k, name in enumerate(table[0] if table else ()) if not name.lower().startswith(PREFIX)
    ]
    rows = ([row[k] if k < len(row) else "" for k in own] for row in table)
    return [row for row in rows if any(map(str.strip, row))]


def with_run_fields(table, properties):
    absent = [name for name in RUN_FIELDS if not properties.get(name)]
    if absent:
        raise RejectedError(*(f"The run has no field {name}." for name in absent))
    values = [properties[name][0] for name in RUN_FIELDS]
    return [table[0] + RUN_FIELDS] + [row + values for row in table[1:]]


def predict(table):
    fields = {name: as_query_value(value) for name, value in FIELDS.items()}
    fields.update(model=MODEL, on_error="report", prefix=PREFIX)
    request = urllib.request.Request(
        f"{URL.rstrip('/')}/predict?{urllib.parse.urlencode(fields, doseq=True)}",
        data=as_tsv(table),
        headers={"Content-Type": TSV, "Accept": TSV},
    )
    key = os.environ.get("GPENGINE_API_KEY", "").strip()
    if key:
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    return parse_tsv(send(request).decode("utf-8-sig"))


def as_query_value(value):
    return value if isinstance(value, (str, list)) else json.dumps(value)


def send(request):
    """A forecast changes nothing on the service, so it is safe to ask again."""
    # A proxy named in the environment would read the key and the table on their way.
    proxies = {} if is_this_machine(urllib.parse.urlsplit(URL).hostname) else None
    opener = urllib.request.build_opener(urllib.request.ProxyHandler(proxies))
    for pause in (*PAUSES, 0):
        try:
            with opener.open(request, timeout=TIMEOUT_SECONDS) as reply:
                if reply.headers.get_content_type() != TSV:
                    raise RejectedError("The reply is not a table. Check URL in the script.")
                return reply.read()
        except urllib.error.HTTPError as error:
            messages = problems(error)
            if error.code not in (429, 502, 503, 504):
                break
        except (OSError, http.client.HTTPException) as error:
            messages = [f"No reply from gpengine: {getattr(error, 'reason', error)}."]
        time.sleep(pause)
    raise RejectedError(*messages)


def is_this_machine(host):
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def problems(reply):
    try:
        with reply:
            return [
                f"Row {problem['row']}: {problem['message']}"
                if "row" in problem
                else problem["message"]
                for problem in json.load(reply)["errors"]
            ]
    except (OSError, ValueError, LookupError, TypeError):
        return [f"gpengine, or a proxy before it, answered with the status {reply.code}."]


def row_messages(table, column):
    k = table[0].index(column)
    return [f"Row {number}: {row[k]}" for number, row in enumerate(table[1:], 1) if row[k]]


def report(properties, severity, messages):
    """LabKey's three columns: the severity, a run field to highlight, and one line of text."""
    if messages:
        lines = [[severity, "", " ".join(message.split())] for message in capped(messages)]
        write_tsv(properties["errorsFile"][0], lines)


def capped(messages):
    hidden = len(messages) - MOST_MESSAGES
    return [*messages[:MOST_MESSAGES], f"... and {hidden} more."] if hidden > 0 else messages


def read_tsv(path):
    # A server on Windows may write its own code page. Such bytes pass through unchanged.
    with open(path, encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        return parse_tsv(file.read())


def parse_tsv(text):
    return [row for row in csv.reader(io.StringIO(text, newline=""), delimiter="\t") if row]


def write_tsv(path, rows):
    with open(path, "wb") as file:
        file.write(as_tsv(rows))


def as_tsv(rows):
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue().encode("utf-8", "surrogateescape")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else RUN_PROPERTIES)

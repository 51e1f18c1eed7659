"""A LabKey assay transform script that adds gpengine's forecast to each result row.

Edit the settings, and attach this file to an assay design. It needs only the standard library.
docs/lims.md has the steps. To try it by hand, pass a run-properties file.

It posts the run's `runDataFile` to /predict, and writes it back with the forecasts in place of any
earlier ones. Problems go to `errorsFile`, where an error stops the import. The formats are from
LabKey's pages "Transform Scripts" and "Run Properties Reference". The errors file's columns are
those that TsvDataExchangeHandler.java reads, and the quoting is what TabLoader.java needs.
"""

import html
import http.client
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
# The model's columns that are run or batch fields in LabKey, such as ["lab"]. LabKey doesn't
# give them when a result is edited, so its forecasts are then cleared, with a warning.
RUN_FIELDS = []
# False imports a row that can't be forecast, with its reason in pred_errors.
REJECT_BAD_ROWS = True
# True lets the operator review warnings first. Leave it False for Import in Background.
PAUSE_ON_WARNINGS = False

RUN_PROPERTIES = r"${runInfo}"  # LabKey writes the path here before it runs the script
PREFIX = "pred_"
ASKED_PREFIX = "gpengine_forecast_"  # which no column of the lab's has
QUOTED = r'"(?:[^"]|"")*"'
# What has both tabs and line breaks between two quotes is several rows, and not one cell.
CELL = re.compile(r'("(?:[^"\t]|"")*"|"(?:[^"\r\n]|"")*"|[^\t\r\n]*)(\t|\r\n?|\n|\Z)')
# LabKey's loader skips a line that starts with #, and trims and unescapes a bare cell.
NEEDS_QUOTES = re.compile(r'^[#\s]|["\\\t\r\n]|\s$')
TSV = "text/tab-separated-values"
FIGURE = (
    r"(mean|variance|sd|median|lower|upper|q[\d.e-]+|p_(at_least|zero|one|pass)|percentile"
    r"|outside_interval|warnings|errors|model)"
)
DECIMAL_COMMA = re.compile(r"-?\d+,\d+(e[+-]\d+)?")
PAUSES = (1, 2, 4)  # seconds between attempts
TIMEOUT_SECONDS = 120
MOST_MESSAGES = 50


class RejectedError(Exception):
    """The run can't be imported. The arguments are messages for the operator."""


def main(path):
    properties = {name: values for name, *values in split_lines(read_text(path))}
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
    source, _, destination = [*properties.get("runDataFile", ()), "", "", ""][:3]
    results = squared(parse_tsv(read_text(source))) if os.path.isfile(source) else []
    if len(results) < 2:
        return []
    named = {name.lower() for name in results[0]}
    fields = {
        name: properties.get(name, [""])[0] for name in RUN_FIELDS if name.lower() not in named
    }
    absent = [name for name, value in fields.items() if not value]
    if absent and properties.get("assayId", [""])[0]:
        raise RejectedError(*(f"The run has no field {name}." for name in absent))
    if absent:  # an edit, for which LabKey gives none of the run's properties
        write_tsv(destination, with_blank_forecasts(results))
        return [f"The forecasts are cleared, since an edit doesn't give the run's {absent[0]}."]
    answered = predict(
        [results[0] + list(fields)] + [r + list(fields.values()) for r in results[1:]]
    )
    if len(answered) != len(results):
        raise RejectedError("gpengine read another number of rows than LabKey did.")
    added = forecasts(answered)
    errors, warnings = (row_messages(added, PREFIX + name) for name in ("errors", "warnings"))
    if errors and REJECT_BAD_ROWS:
        raise RejectedError(*errors)
    # The lab's own cells are taken from the input: a reply guards some against spreadsheets.
    replaced = {name.lower() for name in added[0]}
    own = [k for k, name in enumerate(results[0]) if name.lower() not in replaced]
    write_tsv(destination, [[row[k] for k in own] + added[n] for n, row in enumerate(results)])
    return errors + warnings


def forecasts(answered):
    """With decimal points: cells like the wells 1,2 can bring a reply in decimal commas."""
    own = [k for k, name in enumerate(answered[0]) if name.startswith(ASKED_PREFIX)]
    rows = [
        [row[k].replace(",", ".") if DECIMAL_COMMA.fullmatch(row[k]) else row[k] for k in own]
        for row in answered[1:]
    ]
    return [[answered[0][k].replace(ASKED_PREFIX, PREFIX, 1) for k in own], *rows]


def with_blank_forecasts(table):
    targets = "|".join(["", *(re.escape(name) + "_" for name in FIELDS.get("targets", ()))])
    stale = [re.fullmatch(f"{PREFIX}({targets}){FIGURE}", name, re.I) for name in table[0]]
    return [table[0], *(["" if stale[k] else c for k, c in enumerate(row)] for row in table[1:])]


def squared(table):
    """The rows that hold anything, each as long as the header."""
    for number, row in enumerate(table):
        if any(row[len(table[0]) :]):
            raise RejectedError(
                f"Row {number} has more cells than the header. A cell may hold a tab."
            )
    rows = ((row + [""] * len(table[0]))[: len(table[0])] for row in table)
    return [row for row in rows if any(map(str.strip, row))]


def predict(table):
    fields = {name: as_query_value(value) for name, value in FIELDS.items()}
    fields.update(model=MODEL, on_error="report", prefix=ASKED_PREFIX)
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


def read_text(path):
    # A server on Windows may write its own code page. Such bytes pass through unchanged.
    with open(path, encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        return file.read()


def parse_tsv(text):
    """LabKey doesn't always quote, so a quote counts only around a whole cell."""
    rows = split_lines(text)
    if len(set(map(len, rows))) == 1:  # no cell holds a tab or a line break
        return rows
    rows = [[]]
    for cell, end in CELL.findall(text):
        rows[-1].append(unquoted(cell))
        rows += [[]] if end != "\t" else []
    return [row for row in rows if any(row)]


def split_lines(text):
    return [list(map(unquoted, line.split("\t"))) for line in re.split("[\r\n]+", text) if line]


def unquoted(cell):
    return cell[1:-1].replace('""', '"') if re.fullmatch(QUOTED, cell) else cell


def quoted(cell):
    return '"' + cell.replace('"', '""') + '"' if NEEDS_QUOTES.search(cell) else cell


def write_tsv(path, rows):
    with open(path, "wb") as file:
        file.write(as_tsv(rows))


def as_tsv(rows):
    text = "".join("\t".join(map(quoted, row)) + "\n" for row in rows)
    return text.encode("utf-8", "surrogateescape")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else RUN_PROPERTIES)
